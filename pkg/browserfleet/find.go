package browserfleet

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/go-rod/rod/lib/launcher"
)

// Find returns the path of an installed Chrome, Chromium, Brave or Edge, or of
// the Chromium that rod has downloaded. Unless a window is wanted it prefers
// the headless shell, which takes less memory and time. Its error wraps
// [ErrNoBrowser].
func Find(visible bool) (string, error) {
	for _, name := range candidates(runtime.GOOS, visible) {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%w; install Chrome, Chromium, Brave or Edge (on Debian: sudo apt-get install chromium), "+
		"or set TRAWL_BROWSER_BIN", ErrNoBrowser)
}

func candidates(goos string, visible bool) []string {
	var names []string
	if !visible {
		names = append(names, "chromium-headless-shell", "chrome-headless-shell")
	}
	names = append(names,
		"google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "chrome",
		"brave-browser", "brave", "microsoft-edge", "microsoft-edge-stable", "msedge")

	switch goos {
	case "darwin":
		home, _ := os.UserHomeDir() // without one, only the first root has anything
		for _, app := range []string{"Google Chrome", "Chromium", "Brave Browser", "Microsoft Edge"} {
			for _, root := range []string{"/", home} {
				names = append(names, filepath.Join(root, "Applications", app+".app", "Contents", "MacOS", app))
			}
		}
	case "windows":
		for _, exe := range []string{
			`Google\Chrome\Application\chrome.exe`, `Chromium\Application\chrome.exe`,
			`BraveSoftware\Brave-Browser\Application\brave.exe`, `Microsoft\Edge\Application\msedge.exe`,
		} {
			for _, root := range []string{"ProgramFiles", "ProgramFiles(x86)", "LocalAppData"} {
				names = append(names, filepath.Join(os.Getenv(root), exe))
			}
		}
	}
	return append(names, launcher.NewBrowser().BinPath())
}
