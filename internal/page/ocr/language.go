package ocr

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/language"
)

const english = "eng"

// publishedLanguages are the living languages for which Tesseract's makers publish data.
const publishedLanguages = `afr amh ara asm aze aze_cyrl bel ben bod bos bre bul cat ceb ces chi_sim chi_tra chr cos cym dan deu div dzo
	ell eng epo est eus fao fas fil fin fra fry gla gle glg guj hat heb hin hrv hun hye iku ind isl ita jav jpn kan kat kaz khm kir kmr
	kor lao lat lav lit ltz mal mar mkd mlt mon mri msa mya nep nld nor oci ori pan pol por pus que ron rus san sin slk slv snd spa sqi
	srp srp_latn sun swa swe syr tam tat tel tgk tha tir ton tur uig ukr urd uzb uzb_cyrl vie yid yor`

// languageOf returns Tesseract's name for the language of a locale. With a few exceptions that is its ISO 639-2/T code.
func languageOf(locale string) (string, error) {
	if locale == "" {
		return english, nil
	}
	tag, err := language.Parse(locale)
	if err != nil {
		return "", fmt.Errorf("the locale %.40q is not a language tag, like de or pt-BR", locale)
	}
	base, _ := tag.Base()
	script, _ := tag.Script() // the usual one for the region, if the tag names none
	name := base.ISO3()
	switch name {
	case "zho", "cmn", "yue":
		if script.String() == "Hant" {
			return "chi_tra", nil
		}
		return "chi_sim", nil
	case "nob", "nno":
		return "nor", nil
	case "kur":
		return "kmr", nil
	case "gsw":
		return "deu", nil
	case "und":
		return english, nil
	}
	inScript := name + "_" + strings.ToLower(script.String())
	if isPublished(inScript) {
		return inScript, nil
	}
	return name, nil
}

func isInLatinScript(locale string) bool {
	script, _ := language.Make(locale).Script()
	return script.String() == "Latn"
}

// withEnglish adds English to a language, if it is installed. The data for another script has no Latin letters,
// so without English every name, unit and URL in them is lost. For a language in Latin letters it would only cost time.
func (t tesseract) withEnglish(ctx context.Context, name string) (string, error) {
	installed, err := t.languages(ctx)
	switch {
	case err != nil:
		return "", err
	case !slices.Contains(installed, name): // given two languages, Tesseract would go on with the one that it has
		return "", missingLanguage(name)
	case name == english || !slices.Contains(installed, english):
		return name, nil
	}
	return name + "+" + english, nil
}

func isPublished(name string) bool { return slices.Contains(strings.Fields(publishedLanguages), name) }

func missingLanguage(name string) error {
	if !isPublished(name) {
		return fmt.Errorf("%w: Tesseract has no data for the language %s; set locale to another language in the same script",
			ErrUnavailable, name)
	}
	debianName := strings.ReplaceAll(name, "_", "-")
	return fmt.Errorf("%w: Tesseract's data for the language %s is not installed; install the package tesseract-ocr-%s "+
		"(tesseract-lang with Homebrew)", ErrUnavailable, name, debianName)
}
