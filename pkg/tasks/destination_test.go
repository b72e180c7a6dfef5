package tasks_test

import (
	"encoding/json"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestALabelHoldsNoCredential(t *testing.T) {
	t.Parallel()
	for to, want := range map[string]string{
		"postgres://etl:{{secret:PG}}@DB.example:5433/shop?table=s.prices&sslmode=require": "postgres://db.example:5433/shop?table=s.prices",
		"postgresql://etl:hunter2@db.example/shop?table=prices":                            "postgres://db.example/shop?table=prices",
		"postgres://etl:12/hunter2@db.example/shop?table=prices":                           "a destination",
		"s3://AKIA:{{secret:S3}}@lake/shop/prices.parquet?endpoint=s3.example":             "s3://lake/shop/prices.parquet",
		"https://hooks.example/v1/price-alerts?token=abc":                                  "https://hooks.example/v1/price-alerts",
		"https://hooks.example":                                     "https://hooks.example",
		"https://hooks.slack.com/services/T000/B000/abcdef":         "https://hooks.slack.com/services/…",
		"https://discord.example/api/webhooks/123/abc":              "https://discord.example/api/webhooks/…",
		"https://hooks.example/qwertzuiopasdfghjkl":                 "https://hooks.example/…",
		"https://me:{{secret:P}}@hooks.example/in/{{secret:TOKEN}}": "https://hooks.example/in/…",
		"mysql://etl:hunter2@db.example/shop":                       "a destination",
	} {
		testkit.Equal(t, to, tasks.Destination{To: to}.Label(), want)
	}
}

func TestADestinationNamesItsSecrets(t *testing.T) {
	t.Parallel()
	to := tasks.Destination{To: "https://hooks.example/{{ secret: PATH }}?a={{secret:HOOK}}", Secret: "HOOK"}
	testkit.Equal(t, "names", to.SecretNames(), []string{"HOOK", "PATH"})
}

func TestDestinationsAreCheckedAgainstTheirJob(t *testing.T) {
	t.Parallel()
	const (
		table = `"to":"postgres://etl:{{secret:PG}}@db.example/shop?table=prices`
		hook  = `"to":"https://hooks.example/prices"`
	)
	schema := json.RawMessage(`{"type":"object","properties":{"sku":{"type":"string"},"price":{"type":"number"}}}`)
	check := func(members, since string) error {
		var to tasks.Destination
		testkit.Check(t, json.Unmarshal([]byte("{"+members+"}"), &to))
		return to.CheckFor(&tasks.Job{Schema: schema, Since: since})
	}
	for _, members := range []string{
		table + `&mode=append&sslmode=verify-full","key":["sku"],"where":"price > 1"`,
		table + `&key=sku"`,
		`"to":"s3://{{secret:ID}}:{{secret:KEY}}@lake/a/b/prices.PARQUET?endpoint=http://localhost:8333&region=eu-west-1"`,
		hook + `,"secret":"HOOK","on":["changed","removed","summary"],"where":"price < previous.price * 0.9","key":["sku"],"format":"slack"`,
		hook + `,"on":["new"],"where":"previous == null"`,
	} {
		if err := check(members, "last"); err != nil {
			t.Errorf("%s: %v", members, err)
		}
	}
	for members, want := range map[string]string{
		`"to":""`:                        "must be a URL",
		`"to":"/etc/out.csv"`:            "cannot name a file",
		`"to":"out.sqlite"`:              "cannot name a file",
		`"to":"file:///tmp/out.csv"`:     "for a file",
		`"to":"sqlite:///tmp/a.sqlite"`:  "for a file",
		`"to":"{{secret:URL}}"`:          "must be a URL",
		`"to":"https://{{secret:HOST}}"`: "secret for its host",
		`"to":"https://a.example/{{x}}"`: "no other placeholder",
		`"to":"https://a.example:99999"`: "port",

		`"to":"postgres://etl:hunter2@db.example/shop?table=t"`:          "{{secret:NAME}}",
		`"to":"postgres://etl:hunter2{{secret:A}}@db.example/x?table=t"`: "{{secret:NAME}}",
		`"to":"postgres://etl:hunter2 %@db.example/shop?table=t"`:        "well-formed",
		`"to":"https://hunter2@hooks.example/"`:                          "{{secret:NAME}}",
		`"to":"s3://id:hunter2@lake/a.csv"`:                              "{{secret:NAME}}",
		`"to":"postgres://etl@/shop?table=t"`:                            "one host",
		`"to":"postgres://etl@a.example,b.example/shop?table=t"`:         "one host",
		`"to":"postgres://etl@%2Fvar%2Frun/shop?table=t"`:                "well-formed",
		`"to":"postgres://db.example/shop?table=t"`:                      "no user",
		`"to":"postgres://etl@db.example/shop"`:                          "no table",

		table + `&password=hunter2"`:     `option "password"`,
		table + `&host=/var/run"`:        `option "host"`,
		table + `&passfile=/etc/passwd"`: `option "passfile"`,
		table + `&sslrootcert=/ca.pem"`:  `option "sslrootcert"`,
		table + `&service=prod"`:         `option "service"`,
		table + `&mode=replace"`:         "upsert, append",
		table + `%00"`:                   "printable",
		table + `.a.b"`:                  "shop.prices",
		table + `","secret":"HOOK"`:      "secret signs a webhook",
		table + `","on":["result"]`:      "on is only for a webhook",
		table + `","format":"slack"`:     "format is only for a webhook",
		table + `","key":["id"]`:         `key has "id", which is no field`,
		table + `&key=id"`:               `key has "id", which is no field`,
		table + `","key":["sku","sku"]`:  "twice",
		table + `","where":"cost < 1"`:   "the fields are: sku string",

		`"to":"s3://lake/prices/"`:              "file's format",
		`"to":"s3://lake/prices.txt"`:           ".parquet",
		`"to":"s3://lake/a.chunks.jsonl"`:       "does not ask for chunks",
		`"to":"s3://lake/../other/a.csv"`:       "without //",
		`"to":"s3://localhost:8333/lake/a.csv"`: "endpoint=",
		`"to":"s3://lake/a.csv","key":["sku"]`:  "key has no effect",

		hook + `,"on":["done"]`:    `on has "done"`,
		hook + `,"on":[]`:          "on is empty",
		hook + `,"on":["changed"]`: "since",
		hook + `,"on":["result"],"where":"price < previous.price"`:  "since",
		hook + `,"on":["result"],"where":"price < previous.weight"`: "weight",
		hook + `,"where":"price < 1"`:                               "is sent none",
		hook + `,"format":"teams"`:                                  "slack",
		hook + `,"secret":"whsec_hunter2"`:                          "not its value",
	} {
		err := check(members, "")
		testkit.Fails(t, err, "deliver: ", want)
		if err != nil {
			testkit.Lacks(t, err.Error(), "hunter2")
		}
	}
}
