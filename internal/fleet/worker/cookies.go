package worker

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/credentials/cookiejar"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
)

// A task masks the values of up to maxConcealed cookies. Each is searched for in all that
// it stores, so only the first few, which are the oldest, are also found when encoded.
const (
	maxConcealed        = 200
	maxConcealedEncoded = 3
)

// pageSecrets are the parts of a kept page that are sealed.
type pageSecrets struct {
	Cookies   []page.Cookie `json:"cookies,omitempty"`
	Concealed []string      `json:"concealed,omitempty"`
}

// sealer returns the job's Sealer, for which a worker asks the store once.
func (w *Work) sealer(ctx context.Context) (*store.Sealer, error) {
	if known := w.job.sealer.Load(); known != nil {
		return known, nil
	}
	sealer, err := w.store.Jobs.Sealer(ctx, w.Job)
	if err == nil {
		w.job.sealer.Store(sealer)
	}
	return sealer, err
}

// SharedCookies returns the cookies that the job has of the task's site.
func (w *Work) SharedCookies(ctx context.Context) ([]cookiejar.Shared, error) {
	var cookies []cookiejar.Shared
	for _, sealed := range w.Session.Cookies {
		sealer, err := w.sealer(ctx)
		if err != nil {
			return nil, err
		}
		var c cookiejar.Shared
		if sealer.Open(sealed.Sealed, &c) {
			cookies = append(cookies, c)
		}
	}
	return cookies, nil
}

// ShareCookies passes changes to the site's cookies on to the job's other tasks, however the stage ends.
func (w *Work) ShareCookies(changed []cookiejar.Shared) { w.changedCookies = changed }

// EndSession reports that the site has cleared the cookie of the job's session.
func (w *Work) EndSession() { w.hasEndedSession = true }

// UseKeys gives the task its keyring, and adds to that what earlier stages have concealed.
func (w *Work) UseKeys(keys *secret.Keyring) {
	earlier := w.concealed
	w.Keys, w.concealed = keys, nil
	for _, value := range earlier {
		w.Conceal(value)
	}
}

// Conceal masks a cookie's value in the result and for the model, in this stage and in later
// ones. Links keep it, since the site may need it there.
func (w *Work) Conceal(value string) {
	if len(w.concealed) == maxConcealed || slices.Contains(w.concealed, value) {
		return
	}
	w.concealed = append(w.concealed, value)
	if len(w.concealed) <= maxConcealedEncoded {
		w.Keys.All.Add(value, secret.Masked)
	} else {
		w.Keys.All.AddEscaped(value, secret.Masked)
	}
}

// sealCookies puts the changed cookies into the step, but for any that holds one of the operator's secrets.
func (w *Work) sealCookies(ctx context.Context) error {
	w.step.SignedOut = w.hasEndedSession
	for _, c := range w.changedCookies {
		if w.Keys.Strict.Finds(c.Name + "=" + c.Value) {
			continue
		}
		sealer, err := w.sealer(ctx)
		if err != nil {
			return err
		}
		sealed := message.Cookie{ID: sealer.Name(fmt.Sprintf("%q", cookiejar.Key(c.Cookie)))}
		if !cookiejar.Expired(c.Cookie, time.Now()) {
			sealed.Sealed, err = sealer.Seal(c)
			if err != nil {
				return err
			}
		}
		w.step.Cookies = append(w.step.Cookies, sealed)
	}
	return nil
}

// sealPage moves a kept page's cookies to where they do not outlast the job.
func (w *Work) sealPage(ctx context.Context, kept *store.KeptPage) error {
	if kept.Source == nil || len(kept.Source.Cookies)+len(w.concealed) == 0 {
		return nil
	}
	sealer, err := w.sealer(ctx)
	if err != nil {
		return err
	}
	kept.Sealed, err = sealer.Seal(pageSecrets{kept.Source.Cookies, w.concealed})
	kept.Source = new(*kept.Source)
	kept.Source.Cookies = nil
	return err
}

// openPage undoes sealPage.
func (w *Work) openPage(ctx context.Context, kept *store.KeptPage) error {
	if kept.Sealed == nil {
		return nil
	}
	sealer, err := w.sealer(ctx)
	if err != nil {
		return err
	}
	var secrets pageSecrets
	if sealer.Open(kept.Sealed, &secrets) {
		kept.Source.Cookies, w.concealed = secrets.Cookies, secrets.Concealed
	}
	return nil
}
