package demosite

import "net/http"

// The portal's one account.
const (
	User     = "buyer"
	Password = "halyard"
)

const sessionCookie = "portal_session"

type order struct {
	Number string  `json:"number"`
	Item   string  `json:"item"`
	Total  float64 `json:"total"`
}

var ordersByMonth = map[string][]order{
	"January":  {{"PO-1007", "Cork Float", 540}, {"PO-1012", "Tide Clock", 264}},
	"February": {{"PO-1031", "Oilskin Coat", 1299}},
	"March":    {{"PO-1044", "Storm Lantern", 690}, {"PO-1049", "Brass Compass", 1160}, {"PO-1053", "Net Needle", 325}},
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

func listOrders(w http.ResponseWriter, r *http.Request) {
	if _, err := r.Cookie(sessionCookie); err != nil {
		reply(w, http.StatusUnauthorized, "Sign in first.")
		return
	}
	reply(w, http.StatusOK, append([]order{}, ordersByMonth[r.FormValue("month")]...))
}
