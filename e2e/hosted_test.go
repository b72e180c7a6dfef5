package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/redis/go-redis/v9"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// newHostedFleet returns a machine whose NATS account has some limits, as a provider's has.
func newHostedFleet(t *testing.T, jetStream, others string) *fleet {
	t.Helper()
	path := filepath.Join(t.TempDir(), "nats.conf")
	testkit.Check(t, os.WriteFile(path, fmt.Appendf(nil, `
		accounts { HOSTED { jetstream { %s }, limits { %s }, users: [{ user: anyone }] } }
		no_auth_user: anyone`, jetStream, others), 0o600))
	f := newMachine(t)
	f.setenv("NATS_URL", testkit.StartNATS(t, testkit.Must(server.ProcessConfigFile(path))).ClientURL())
	f.setenv("TRAWL_ALLOW_PRIVATE", "127.0.0.1")
	return f
}

func TestAFleetWorksInAnAccountThatRequiresMaxBytesAndTakesSmallMessages(t *testing.T) {
	t.Parallel()
	f := newHostedFleet(t, "max_file: 200MB, max_bytes_required: true, store_max_stream_bytes: 60MB", "max_payload: 32KB")
	long, pages := strings.Repeat("<p>A long page, of which every form is a blob.", 10_000), chandlery()
	pages["/long"], pages["/"] = long, pages["/"]+testkit.Links("/long")
	site := testkit.NewSite(t, pages)
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, testkit.ReadProduct).URL)
	f.allRoles()

	crawl := f.start("trawl", "crawl", site.URL, "--archive", "--json").exits(0).feed()
	testkit.Equal(t, "the long page", strings.Count(*crawl.Result(t, site.URL+"/long").Markdown, "A long page"), 10_000)
	prompt := "The product. " + strings.Repeat("Read it with care. ", 2000) // which makes its book of recipes larger than a message
	data := f.start("trawl", "crawl", site.URL, "--include", "/p/**", "--prompt", prompt, "--schema", productSchema, "--json").exits(0).feed()
	testkit.Equal(t, "products, and some by a recipe", []any{data.Summary.Counts[tasks.StatusDone], data.Summary.ByVia[tasks.ViaRecipe] > 0}, []any{48, true})

	rows := filepath.Join(t.TempDir(), "rows.csv")
	testkit.Check(t, os.WriteFile(rows, fmt.Appendf(nil, "url,note\n%s/p/oak-bell,%s\n", site.URL, strings.Repeat("note ", 8000)), 0o600))
	row := f.start("trawl", "scrape", "--rows", rows, "--json").exits(0).feed().Results[0]
	testkit.Equal(t, "a row that is larger than a message", strings.Count(string(row.Input), "note "), 8000)
}

func TestAnAccountThatIsTooTightIsNoOutage(t *testing.T) {
	t.Parallel()
	for want, limits := range map[string][2]string{
		"max_payload is 4096 bytes": {"max_file: 200MB", "max_payload: 4KB"},
		"Trawl needs five":          {"max_streams: 2", ""},
		"no storage left":           {"max_file: 10KB, max_bytes_required: true", ""},
	} {
		f := newHostedFleet(t, limits[0], limits[1])
		for _, p := range []*process{f.start("dispatcher"), f.start("trawl", "jobs")} {
			testkit.Contains(t, p.exits(1).stderr.String(), want)
		}
	}
}

// startRedisCluster returns the URL of one of three nodes.
func startRedisCluster(t *testing.T) string {
	t.Helper()
	const slots, nodes = 16384, 3
	var clients []*redis.Client
	host := testkit.OwnLoopback(t)
	for i := range nodes {
		port := fmt.Sprint(16379 + i) // below the ports that the system hands out, as is that of its bus
		testkit.StartRedis(t, "--bind", host, "--bind-source-addr", host, "--port", port,
			"--protected-mode", "no", "--cluster-enabled", "yes", "--cluster-announce-ip", host, "--cluster-config-file", filepath.Join(t.TempDir(), "nodes.conf"))
		client := redis.NewClient(&redis.Options{Addr: net.JoinHostPort(host, port)})
		t.Cleanup(func() { _ = client.Close() })
		testkit.Check(t, client.ClusterAddSlotsRange(t.Context(), i*slots/nodes, (i+1)*slots/nodes-1).Err())
		clients = append(clients, client)
		testkit.Check(t, client.ClusterMeet(t.Context(), host, "16379").Err())
	}
	for _, client := range clients {
		testkit.Eventually(t, "the cluster is whole", func() bool { return strings.Contains(client.ClusterInfo(t.Context()).Val(), "cluster_state:ok") })
	}
	return "redis://" + clients[0].Options().Addr
}

func TestAFleetSharesItsRatesOnARedisCluster(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.setenv("REDIS_URL", startRedisCluster(t))
	a := newAPI(t, f.role("dispatcher", "--http", "127.0.0.1:0").httpURL())
	f.role("mapper")
	f.role("mapper")
	doctor := f.start("trawl", "doctor")
	<-doctor.ended
	testkit.Contains(t, doctor.stdout.String(), "hands out turns")

	pages := testkit.Star(3, "page")
	pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 0.3"
	var sites []*testkit.Site
	args := []string{"crawl", "--id", "spread", "--rate", "100", "--json"}
	for i := range 6 { // whose keys are on different nodes
		sites = append(sites, testkit.NewSiteAt(t, fmt.Sprint("127.0.0.", 71+i), pages))
		args = append(args, sites[i].URL)
	}
	began := time.Now()
	testkit.Equal(t, "pages", f.start("trawl", args...).exits(0).feed().Summary.Counts[tasks.StatusDone], 24)
	testkit.Equal(t, "the delay was kept", time.Since(began) >= 900*time.Millisecond, true)
	testkit.Equal(t, "domains that were measured", strings.Count(a.do("GET", "/v1/jobs/spread/domains", "", 200), `"measured":true`), 6)
}
