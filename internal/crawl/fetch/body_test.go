package fetch

import (
	"bytes"
	"net/http"
	"strconv"
	"testing"
)

func TestAPageIsReadWholeWhetherOrNotItsLengthIsDeclared(t *testing.T) {
	t.Parallel()
	for _, size := range []int{0, 1, sniffBytes, sniffBytes + 1, 100_000, 5 << 20} {
		for _, isDeclared := range []bool{true, false} {
			want := bytes.Repeat([]byte("0123456"), size/7+1)[:size]
			url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "text/html")
				if isDeclared {
					w.Header().Set("Content-Length", strconv.Itoa(size))
				}
				_ = http.NewResponseController(w).Flush()
				_, _ = w.Write(want)
			})
			src, err := newFetcher(t).Get(t.Context(), request(url))
			if err != nil || !bytes.Equal(src.Body, want) {
				t.Errorf("a page of %d bytes, declared %v, was not read whole: %v", size, isDeclared, err)
			}
		}
	}
}

func TestAPageThatIsShorterThanDeclaredIsAnError(t *testing.T) {
	t.Parallel()
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("Content-Length", "5000")
		_, _ = w.Write(bytes.Repeat([]byte("x"), 2000))
	})
	if src, err := newFetcher(t).Get(t.Context(), request(url)); err == nil || len(src.Body) > 0 {
		t.Errorf("got %d bytes and the error %v, want only an error", len(src.Body), err)
	}
}
