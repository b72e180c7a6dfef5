package demosite

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// The portal's one account.
const (
	User     = "buyer"
	Password = "halyard"
)

// ExportTask is the prompt that examples/portal.flow.json is the flow for.
const ExportTask = "Sign in as " + User + " with the password " + Password + ", and export the orders of {{month}} as CSV."

const (
	sessionCookie = "portal_session"
	// exportToken lets the documents site, which gets no cookie, serve the buyer's files.
	exportToken = "c2lnbmVk"

	dateLayout = "02/01/2006"
	pageSize   = 5
)

// An Order is one that the buyer has placed.
type Order struct {
	Number    string    `json:"number"`
	Date      time.Time `json:"date"`
	Item      string    `json:"item"`
	Quantity  int       `json:"quantity"`
	UnitPrice float64   `json:"unitPrice"`
}

// Orders returns those of the first half of 2026: one of each product a month.
// Two in each month are billed a tenth above the shop's price, which is the contract's.
func Orders() (orders []Order) {
	for month := time.January; month <= time.June; month++ {
		for i, p := range Products() {
			if (i+int(month))%3 == 1 {
				p.Price *= 1.1
			}
			date := time.Date(2026, month, 2+5*i, 0, 0, 0, 0, time.UTC)
			orders = append(orders, Order{fmt.Sprint("PO-", 1001+len(orders)), date, p.Name, 5 * (i + int(month)), p.Price})
		}
	}
	return orders
}

func signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 1<<16)
	if r.FormValue("user") != User || r.FormValue("password") != Password {
		reply(w, http.StatusUnauthorized, "Wrong user name or password.")
		return
	}
	http.SetCookie(w, &http.Cookie{Name: sessionCookie, Value: User, Path: "/portal/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
	reply(w, http.StatusOK, "Signed in.")
}

// filtered returns the orders between a request's two dates, or false if it has answered with an error.
func filtered(w http.ResponseWriter, r *http.Request) (orders []Order, from, to time.Time, ok bool) {
	from, fromErr := time.Parse(dateLayout, r.FormValue("from"))
	to, toErr := time.Parse(dateLayout, r.FormValue("to"))
	if fromErr != nil || toErr != nil {
		reply(w, http.StatusBadRequest, "Write both dates as dd/mm/yyyy.")
		return nil, from, to, false
	}
	return slices.DeleteFunc(Orders(), func(o Order) bool { return o.Date.Before(from) || o.Date.After(to) }), from, to, true
}

func listOrders(w http.ResponseWriter, r *http.Request) {
	if _, err := r.Cookie(sessionCookie); err != nil {
		reply(w, http.StatusUnauthorized, "Sign in first.")
		return
	}
	orders, _, _, ok := filtered(w, r)
	if !ok {
		return
	}
	pages := append(slices.Collect(slices.Chunk(orders, pageSize)), []Order{})
	last := max(len(pages)-1, 1)
	n, _ := strconv.Atoi(r.FormValue("page"))
	n = min(max(n, 1), last)
	reply(w, http.StatusOK, map[string]any{"orders": pages[n-1], "page": n, "pages": last, "count": len(orders), "token": exportToken})
}

func exportOrders(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("token") != exportToken {
		reply(w, http.StatusForbidden, "The link has expired.")
		return
	}
	orders, from, to, ok := filtered(w, r)
	if !ok {
		return
	}
	rows := [][]string{{"order", "date", "item", "quantity", "unit_price"}}
	for _, o := range orders {
		rows = append(rows, []string{
			o.Number, o.Date.Format(time.DateOnly), o.Item, strconv.Itoa(o.Quantity), fmt.Sprintf("%.2f", o.UnitPrice),
		})
	}
	w.Header().Set("Content-Type", "text/csv")
	name := fmt.Sprintf("orders-%s-%s.csv", from.Format("20060102"), to.Format("20060102"))
	w.Header().Set("Content-Disposition", fmt.Sprintf("attachment; filename=%q", name))
	_ = csv.NewWriter(w).WriteAll(rows) // only the connection can fail
}
