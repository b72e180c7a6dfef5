package weburl

import (
	"net/url"
	"path"
	"strings"
)

// IsAsset reports whether the extension of u says that it has no text to read.
// PDF, Office files, EPUB, plain text, JSON and XML have some.
func IsAsset(u *url.URL) bool {
	name, _, _ := strings.Cut(u.Path[len(directory(u.Path)):], ";")
	if strings.Contains(name, ":") {
		return false // a wiki's page about a file, such as File:Map.png
	}
	switch strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")) {
	case "apng", "avif", "bmp", "gif", "heic", "ico", "jfif", "jpeg", "jpg", "jxl", "png", "psd", "svg", "svgz", "tif", "tiff", "webp",
		"eot", "otf", "ttc", "ttf", "woff", "woff2",
		"aac", "aiff", "flac", "m4a", "mid", "mp3", "oga", "ogg", "opus", "wav", "wma",
		"3gp", "avi", "flv", "m3u8", "m4v", "mkv", "mov", "mp4", "mpeg", "mpg", "ogv", "swf", "webm", "wmv",
		"7z", "bz2", "cab", "gz", "iso", "rar", "tar", "tbz2", "tgz", "txz", "xz", "zip", "zst",
		"apk", "appimage", "bin", "deb", "dll", "dmg", "exe", "jar", "msi", "pkg", "rpm", "wasm", "whl",
		"css", "js", "mjs":
		return true
	}
	return false
}
