package tasks

import (
	"cmp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a job's timezone must mean the same on a machine that has no database of zones

	"github.com/andybalholm/cascadia"
	"golang.org/x/text/language"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// The fields in this file say how a page is opened and read. [Job.Resolve] fills in none of their
// defaults: that would change the digest of a job stored without them, which could then not be resumed.

// Expand says when a page is scrolled, and its lists are made to load more.
type Expand string

// The values of Expand.
const (
	ExpandAuto   Expand = "auto" // where a page shows signs of a list that grows
	ExpandAlways Expand = "always"
	ExpandNever  Expand = "never"
)

// OCR says whether the pages of a PDF that have no text layer are read from their pictures.
type OCR string

// The values of OCR. An empty one means OCRAuto.
const (
	OCRAuto  OCR = "auto"
	OCRNever OCR = "never"
)

// A Session says how long the cookies that a site sets are kept.
type Session string

// The values of Session.
const (
	SessionJob  Session = "job"
	SessionPage Session = "page"
)

// A Device is what Trawl presents itself as.
type Device string

// The devices.
const (
	DeviceDesktop Device = "desktop"
	DeviceMobile  Device = "mobile"
)

const defaultMaxScrolls = 200

// ScrollLimit returns max_scrolls, or its default.
func (j *Job) ScrollLimit() int { return *cmp.Or(j.MaxScrolls, new(defaultMaxScrolls)) }

// KeepsCookies reports whether the cookies that a site sets last for the whole job.
func (j *Job) KeepsCookies() bool { return j.Session != SessionPage }

// ViewportSize returns the width and the height in viewport. ok is false if the job has none, or one that cannot be used.
func (j *Job) ViewportSize() (width, height int, ok bool) {
	widthText, heightText, _ := strings.Cut(j.Viewport, "x")
	width, _ = strconv.Atoi(widthText) // what is no number is out of range
	height, _ = strconv.Atoi(heightText)
	return width, height, min(width, height) >= minViewportPixels && max(width, height) <= maxViewportPixels
}

func (j *Job) checkReading() error {
	if _, _, ok := j.ViewportSize(); j.Viewport != "" && !ok {
		return Invalidf("viewport", "%.40q is not a width and a height like 1920x1080, each from %d to %d",
			j.Viewport, minViewportPixels, maxViewportPixels)
	}
	if _, err := weburl.ParseGlobs(j.Download); err != nil {
		return Invalidf("download", "%v", err)
	}
	if j.Locale != "" {
		tag, err := language.Parse(j.Locale)
		if err != nil || tag.IsRoot() || len(j.Locale) > maxLabelBytes {
			return Invalidf("locale", "%.40q is not a language tag, like de or pt-BR", j.Locale)
		}
		j.Locale = tag.String()
	}
	if _, err := time.LoadLocation(j.Timezone); err != nil || j.Timezone == "Local" {
		return Invalidf("timezone", "%.40q is not the name of a time zone, like Europe/Berlin or UTC", j.Timezone)
	}
	return cmp.Or(
		oneOf("expand", cmp.Or(j.Expand, ExpandAuto), ExpandAuto, ExpandAlways, ExpandNever),
		oneOf("ocr", cmp.Or(j.OCR, OCRAuto), OCRAuto, OCRNever),
		oneOf("session", cmp.Or(j.Session, SessionJob), SessionJob, SessionPage),
		oneOf("device", cmp.Or(j.Device, DeviceDesktop), DeviceDesktop, DeviceMobile),
		between("max_scrolls", j.MaxScrolls, 1, maxScrolls),
		checkSelectors("include_tags", j.IncludeTags),
		checkSelectors("exclude_tags", j.ExcludeTags),
	)
}

func checkSelectors(field string, selectors []string) error {
	if len(selectors) > maxSelectors {
		return Invalidf(field, "has %d selectors and the limit is %d", len(selectors), maxSelectors)
	}
	for _, selector := range selectors {
		if len(selector) > maxSelectorBytes {
			return Invalidf(field, "%.80q is longer than the limit of %d bytes", selector, maxSelectorBytes)
		}
		if _, err := cascadia.ParseGroup(selector); err != nil {
			return Invalidf(field, "%.80q is not a CSS selector: %v", selector, err)
		}
	}
	return nil
}
