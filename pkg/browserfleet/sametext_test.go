package browserfleet_test

import (
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

func TestAFieldMayWriteATextInItsOwnWay(t *testing.T) {
	t.Parallel()
	for pair, want := range map[[2]string]bool{
		{"ab12", "AB12"}: true, {"5551234", "(555) 123-4"}: true, {"01032026", "01/03/2026"}: true, {"", ""}: true,
		{"1250", "$1,250.00"}: true, {"1250.5", "1.250,50 €"}: true, {"-5", "-5.0"}: true, {"12,5", "12.50"}: true, {"a\nb", "a\n\nb\n"}: true,

		{"12.5", "125"}: false, {"125", "12.5"}: false, {"-5", "5"}: false, {"1250", "12.50"}: false, {"1250", "$12.50"}: false,
		{"01067", "1067"}: false, {"abcd", "abc"}: false, {"10\n20", "1020"}: false, {"", "x"}: false, {"?", "!"}: false,
	} {
		testkit.Equal(t, pair[0]+" as "+pair[1], browserfleet.IsSameText(pair[0], pair[1]), want)
	}
}
