package profile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// A storageState is the file that Playwright's storageState writes.
type storageState struct {
	Cookies []jsonCookie
	Origins []jsonOrigin
}

type jsonOrigin struct {
	Origin                       string
	LocalStorage, SessionStorage []struct{ Name, Value string }
	IndexedDB                    []database
}

// A jsonCookie has the fields of Playwright's cookies, and those of Selenium's and an extension's.
type jsonCookie struct {
	Name, Value                     *string
	Domain, URL, Path, SameSite     string
	Expires, Expiry, ExpirationDate json.Number
	Secure, HTTPOnly                bool
	HostOnly                        *bool
}

func (r *reading) readJSON(data []byte) error {
	var file storageState
	var target any = &file
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		target = &file.Cookies
	}
	if err := json.Unmarshal(data, target); err != nil {
		return explainJSON(data, err)
	}
	for i, given := range file.Cookies {
		where := fmt.Sprint("cookie ", i+1)
		if u, err := weburl.Parse(given.URL); given.Domain == "" && err == nil {
			given.Domain, given.Secure = u.Hostname(), given.Secure || u.Scheme == "https"
		}
		if given.Name == nil || given.Value == nil || given.Domain == "" {
			return fmt.Errorf("%s lacks a name, a value or a domain", where)
		}
		c := cookie{Name: *given.Name, Value: *given.Value, Path: given.Path, Secure: given.Secure, HTTPOnly: given.HTTPOnly}
		c.SameSite = exportedSameSite[strings.ToLower(given.SameSite)]
		if c.SameSite == "None" && !c.Secure { // Firefox writes these, and Chromium refuses them
			c.SameSite = ""
		}
		expires, _ := cmp.Or(given.Expires, given.Expiry, given.ExpirationDate).Float64() // none is 0
		withSubdomains := strings.HasPrefix(given.Domain, ".") || given.HostOnly != nil && !*given.HostOnly
		r.addCookie(where, c, given.Domain, withSubdomains, expires)
	}
	for i, stored := range file.Origins {
		r.addOrigin(i+1, stored)
	}
	return nil
}

func (r *reading) addOrigin(number int, stored jsonOrigin) {
	u, err := weburl.Parse(stored.Origin)
	if err != nil {
		r.note("origin %d is left out, since it is not of a web page", number)
		return
	}
	add := func(area browserfleet.StorageArea, name, value string) {
		if len(value) > browserfleet.MaxStorageItemBytes {
			r.note("an item of origin %d is left out, since it is over the limit of %d KiB", number, browserfleet.MaxStorageItemBytes>>10)
			return
		}
		r.Items = append(r.Items, item{Origin: u.Scheme + "://" + u.Host, Area: area, Name: name, Value: value})
	}
	for _, entry := range stored.LocalStorage {
		add(browserfleet.LocalStorage, entry.Name, entry.Value)
	}
	for _, entry := range stored.SessionStorage {
		add(browserfleet.SessionStorage, entry.Name, entry.Value)
	}
	for _, db := range stored.IndexedDB {
		dump, left := db.dump()
		add(browserfleet.IndexedDB, db.Name, dump)
		if left > 0 {
			r.note("records in the IndexedDB of origin %d that are left out for their types: %d", number, left)
		}
	}
}

// explainJSON names the place of a fault, where encoding/json would quote it.
func explainJSON(data []byte, err error) error {
	lineOf := func(offset int64) int { return 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n")) }
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("it is not valid JSON at line %d", lineOf(e.Offset))
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("it is not Playwright's storage state or a list of cookies: %s has the wrong type at line %d",
			cmp.Or(e.Field, "an entry"), lineOf(e.Offset))
	}
	return errors.New("it is not Playwright's storage state or a list of cookies: a cookie's expiry is not a number")
}

// exportedSameSite maps the values that browsers and their extensions export to Chromium's.
var exportedSameSite = map[string]string{"strict": "Strict", "lax": "Lax", "none": "None", "no_restriction": "None"}
