package demosite

import (
	"io"
	"net/http"
	"strings"
	"sync"
)

// The limits on what the site keeps of webhooks.
const (
	maxAlerts     = 100
	maxAlertBytes = 64 << 10
)

// A priceWatch is what the guide to watching prices needs: a sale that changes some, and a receiver of webhooks.
type priceWatch struct {
	mu     sync.Mutex
	isSale bool
	alerts []string
}

// priced returns a product as its page shows it now.
func (w *priceWatch) priced(p Product) Product {
	w.mu.Lock()
	defer w.mu.Unlock()
	if price, isCut := map[string]float64{"storm-lantern": 27.6, "tide-clock": 42}[p.Slug]; isCut && w.isSale {
		p.Price = price
	}
	return p
}

func (w *priceWatch) startSale(out http.ResponseWriter, _ *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.isSale = true
	_, _ = io.WriteString(out, "The sale has begun.\n") // only the connection can fail
}

func (w *priceWatch) keepAlert(out http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(out, r.Body, maxAlertBytes))
	if err != nil {
		http.Error(out, err.Error(), http.StatusBadRequest)
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.alerts = append(w.alerts[max(len(w.alerts)+1-maxAlerts, 0):], strings.TrimSpace(string(body))+"\n")
}

func (w *priceWatch) listAlerts(out http.ResponseWriter, _ *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	out.Header().Set("Content-Type", "text/plain; charset=utf-8")
	out.Header().Set("X-Content-Type-Options", "nosniff")
	_, _ = io.WriteString(out, strings.Join(w.alerts, "")) // only the connection can fail
}
