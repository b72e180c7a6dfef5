package secret

import "testing"

func TestMaskMembers(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		`{"accessToken" : "a\"b", "n": 1}`:       `{"accessToken":"***", "n": 1}`,
		`[{"user":{"Password":"x"}},"token"]`:    `[{"user":{"Password":"***"}},"token"]`,
		`{"kind":"token","page_token":"2"}`:      `{"kind":"token","page_token":"2"}`,
		`{"note":"say \"secret\": \"no\" here"}`: `{"note":"say \"secret\": \"no\" here"}`,
		``:                                       ``,
	} {
		if got := string(MaskMembers([]byte(text))); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}
