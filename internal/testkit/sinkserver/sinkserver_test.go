//go:build unix

package sinkserver

import (
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestPostgresKeepsItsDataWhenKilled(t *testing.T) {
	t.Parallel()
	p := StartPostgres(t)
	testkit.Must(p.Query(t.Context(), "CREATE TABLE t AS SELECT 1, NULL::text AS b"))
	p.Stop()
	_, err := p.Query(t.Context(), "SELECT 1")
	testkit.Fails(t, err, "refused")
	testkit.Check(t, p.Start())
	testkit.Equal(t, "rows", testkit.Must(p.Query(t.Context(), "TABLE t")), [][]string{{"1", "NULL"}})
}

func TestS3KeepsItsDataWhenKilled(t *testing.T) {
	t.Parallel()
	s := StartS3(t)
	content := strings.Repeat("x", 1<<20)
	testkit.Must(s.client.PutObject(t.Context(), S3Bucket, "a/b", strings.NewReader(content), int64(len(content)), minio.PutObjectOptions{}))
	s.Stop()
	_, err := s.Objects(t.Context(), "")
	testkit.Fails(t, err, "refused")
	testkit.Check(t, s.Start())
	testkit.Equal(t, "objects", testkit.Must(s.Objects(t.Context(), "")), map[string][]byte{"a/b": []byte(content)})
}
