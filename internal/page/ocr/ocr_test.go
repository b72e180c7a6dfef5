package ocr

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/trawlfleet/trawl/internal/testkit"
)

const (
	dpi   = 300
	prose = `The harbour office opens at seven in the morning and closes
when the last ferry has left for the islands. Tickets are sold
at the counter beside the weighing station, where drivers of
heavy lorries must show their papers before they may board.
Bread & butter cost less than 12 pounds during the winter.`
)

// printed returns a picture of text in type of 11 points.
func printed(text string) *image.Gray {
	face := testkit.Must(opentype.NewFace(testkit.Must(opentype.Parse(goregular.TTF)), &opentype.FaceOptions{Size: 11, DPI: dpi}))
	picture := image.NewGray(image.Rect(0, 0, 1500, 600))
	draw.Draw(picture, picture.Rect, image.White, image.Point{}, draw.Src)
	for i, line := range strings.Split(text, "\n") {
		pen := font.Drawer{Dst: picture, Src: image.Black, Face: face, Dot: fixed.P(100, 150+60*i)}
		pen.DrawString(line)
	}
	return picture
}

func textOf(page Page) string {
	var lines []string
	for _, line := range page.Lines {
		var words []string
		for _, word := range line.Words {
			words = append(words, word.Text)
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return strings.Join(lines, "\n")
}

func read(t *testing.T, picture *image.Gray, locale string) Page {
	t.Helper()
	testkit.NeedTesseract(t)
	page, err := Read(t.Context(), picture, dpi, locale)
	testkit.Check(t, err)
	return page
}

func wantError(t *testing.T, err, want error, parts ...string) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("the error is %v, want %v", err, want)
	}
	testkit.Fails(t, err, parts...)
}

func TestAPageReadsTheSameWhicheverWayItLies(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{"prose": prose, "too short for OSD": "The harbour office\nopens at seven"} {
		for _, degrees := range []int{0, 90, 180, 270} {
			t.Run(fmt.Sprint(name, " ", degrees), func(t *testing.T) {
				t.Parallel()
				page := read(t, turn(printed(text), degrees), "")
				testkit.Equal(t, "text", textOf(page), text)
				testkit.Equal(t, "turn", page.Turned, (360-degrees)%360)
				line := page.Lines[0]
				first := line.Words[0]
				if !first.Box.In(image.Rect(95, 105, 190, 155)) || !first.Box.In(line.Box) || first.Confidence < 80 {
					t.Errorf("the first word is %+v, in the line %v", first, line.Box)
				}
				if line.Height < 35 || line.Height > 55 {
					t.Errorf("type of 46 pixels has the height %v", line.Height)
				}
			})
		}
	}
}

func TestASkewedPageKeepsItsLinesAndHasThemLevel(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		skew float64
		turn int
	}{{0.2, 0}, {-1, 0}, {3, 0}, {-7, 0}, {2, 90}, {-3, 180}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			skewed, _ := rotate(printed(prose), c.skew*degree)
			page := read(t, turn(skewed, c.turn), "")
			testkit.Equal(t, "text", textOf(page), prose)
			for _, line := range page.Lines {
				if line.Box.Dy() > 55 {
					t.Errorf("the line at %v is not level", line.Box)
				}
			}
		})
	}
}

func TestAPartOfAPictureIsReadAlone(t *testing.T) {
	t.Parallel()
	part := printed(prose).SubImage(image.Rect(50, 166, 1450, 228)).(*image.Gray)
	testkit.Equal(t, "text", textOf(read(t, part, "")), strings.Split(prose, "\n")[1])
}

func TestAPictureWithoutTextHasNoLines(t *testing.T) {
	t.Parallel()
	for _, picture := range []*image.Gray{printed(""), image.NewGray(image.Rect(0, 0, 1, 1)), {}} {
		testkit.Equal(t, "lines", len(read(t, picture, "").Lines), 0)
	}
}

func TestTheLocaleChoosesTheLanguage(t *testing.T) {
	t.Parallel()
	testkit.NeedTesseract(t, "deu")
	const text = "Die Fähre überquert täglich die größte Straße der Förde."
	testkit.Equal(t, "text", textOf(read(t, printed(text), "de-AT")), text)
}

func TestLocalesHaveTesseractsNames(t *testing.T) {
	t.Parallel()
	for locale, want := range map[string]string{
		"": "eng", "en-GB": "eng", "de": "deu", "pt-BR": "por", "fr-CA": "fra", "he": "heb", "iw": "heb", "fa": "fas", "ja": "jpn",
		"zh": "chi_sim", "zh-TW": "chi_tra", "zh-Hant": "chi_tra", "zh-Hans-HK": "chi_sim", "yue": "chi_tra",
		"sr": "srp", "sr-Latn": "srp_latn", "az": "aze", "az-Cyrl": "aze_cyrl", "uz-Cyrl": "uzb_cyrl",
		"no": "nor", "nb": "nor", "nn-NO": "nor", "tl": "fil", "ku": "kmr", "x-private": "eng",
	} {
		testkit.Equal(t, locale, testkit.Must(languageOf(locale)), want)
	}
	_, err := languageOf("../eng")
	testkit.Fails(t, err, "not a language tag")
}

func TestEnglishIsAddedToAnotherScriptButNeverStandsInForIt(t *testing.T) {
	testkit.NeedTesseract(t)
	for locale, want := range map[string]bool{"": true, "de": true, "sr-Latn": true, "sr": false, "ru": false, "ja": false} {
		testkit.Equal(t, locale, isInLatinScript(locale), want)
	}
	dir := t.TempDir()
	t.Setenv("TESSDATA_PREFIX", dir)
	for _, c := range [][2]string{{"rus", "rus"}, {"eng", "rus+eng"}} {
		testkit.Check(t, os.WriteFile(filepath.Join(dir, c[0]+".traineddata"), nil, 0o600))
		languages, err := testkit.Must(findTesseract()).withEnglish(t.Context(), "rus")
		testkit.Check(t, err)
		testkit.Equal(t, "languages", languages, c[1])
	}
	_, err := Read(t.Context(), printed(prose), dpi, "el")
	wantError(t, err, ErrUnavailable, "tesseract-ocr-ell")
}

func TestWhatIsMissingIsNamedWithItsRemedy(t *testing.T) {
	testkit.NeedTesseract(t)
	t.Setenv("TESSDATA_PREFIX", t.TempDir())
	_, err := Read(t.Context(), printed(prose), dpi, "zh-TW")
	wantError(t, err, ErrUnavailable, "install the package tesseract-ocr-chi-tra")
	_, err = Read(t.Context(), printed(prose), dpi, "zu")
	wantError(t, err, ErrUnavailable, "set locale to another language")
	_, _, err = Check(t.Context())
	wantError(t, err, ErrUnavailable, "tesseract-ocr-eng")

	t.Setenv("PATH", t.TempDir())
	_, err = Read(t.Context(), printed(prose), dpi, "")
	wantError(t, err, ErrUnavailable, "install the package tesseract-ocr ")
	_, _, err = Check(t.Context())
	wantError(t, err, ErrUnavailable, "install the package tesseract-ocr ")
}

func TestCheckTellsTheVersionAndTheLanguages(t *testing.T) {
	t.Parallel()
	testkit.NeedTesseract(t)
	version, languages, err := Check(t.Context())
	testkit.Check(t, err)
	if !strings.Contains(version, ".") || strings.Contains(version, " ") || !slices.Contains(languages, "eng") || slices.Contains(languages, "osd") {
		t.Errorf("the version is %q, and the languages are %q", version, languages)
	}
}

func TestAHugePictureIsRefused(t *testing.T) {
	t.Parallel()
	_, err := Read(t.Context(), image.NewGray(image.Rect(0, 0, maxSide+1, 1)), dpi, "")
	wantError(t, err, ErrTooLarge, "30001 by 1 pixels")
}

func TestACancelledReadIsNotBlamedOnThePicture(t *testing.T) {
	t.Parallel()
	testkit.NeedTesseract(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Read(ctx, printed(prose), dpi, "")
	wantError(t, err, context.Canceled)
}
