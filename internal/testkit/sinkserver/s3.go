//go:build unix

package sinkserver

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// The bucket and the login of an [S3].
const (
	S3Bucket = "lake"
	S3KeyID  = "trawl"
	S3Key    = "s3/secret+key9Zk4"
	// S3Secret is the name under which [S3.To] expects the key.
	S3Secret = "S3"
)

// An S3 is a SeaweedFS server with one bucket, which checks signatures.
type S3 struct {
	// Addr is its host and port.
	Addr string
	process
	client *minio.Client
}

// StartS3 starts a server that is stopped when the test ends. Under -short it skips the test.
func StartS3(t *testing.T) *S3 {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs SeaweedFS")
	}
	weed, err := findWeed()
	if err != nil {
		testkit.Missing(t, err)
	}
	dir, err := os.MkdirTemp("", "s3") //nolint:usetesting // t.TempDir may be too long for a socket
	testkit.Check(t, err)
	identities := fmt.Sprintf(`{"identities":[{"name":"trawl","actions":["Admin"],"credentials":[{"accessKey":%q,"secretKey":%q}]}]}`,
		S3KeyID, S3Key)
	testkit.Check(t, os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600))

	s := &S3{}
	s.dir, s.signal = dir, "KILL"
	s.args = []string{
		weed, "server", "-dir=" + dir, "-ip=" + Host, "-ip.bind=" + Host, "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0",
		"-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock", "-master.peers=none", "-master.telemetry=false",
		"-master.volumeSizeLimitMB=256", "-volume.max=100", "-volume.minFreeSpace=0",
	}
	ports, release := testkit.ReservePorts(8)
	t.Cleanup(release)
	for i, part := range []string{"s3", "master", "volume", "filer"} {
		s.args = append(s.args, "-"+part+".port="+ports[2*i], "-"+part+".port.grpc="+ports[2*i+1])
	}
	s.Addr = net.JoinHostPort(Host, ports[0])
	login := credentials.NewStaticV4(S3KeyID, S3Key, "")
	s.client, err = minio.New(s.Addr, &minio.Options{Creds: login, Region: "us-east-1", MaxRetries: 1})
	testkit.Check(t, err)
	t.Cleanup(func() {
		s.Stop()
		testkit.Check(t, os.RemoveAll(dir))
		for _, port := range ports { // no option moves these
			for _, socket := range testkit.Must(filepath.Glob("/tmp/seaweedfs-*-grpc-" + port + ".sock")) {
				testkit.Check(t, os.Remove(socket))
			}
		}
	})
	testkit.Check(t, s.Start())
	return s
}

// findWeed looks on PATH, and then where `make s3` installs the program.
func findWeed() (string, error) {
	if path, err := exec.LookPath("weed"); err == nil {
		return path, nil
	}
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	return exec.LookPath(filepath.Join(cache, "trawl", "seaweedfs", "bin", "weed"))
}

// Start starts the server again, and waits until it stores objects. That takes some 15 seconds, for
// which SeaweedFS waits for other servers. It lets just the first write of its life through sooner.
func (s *S3) Start() error {
	return s.start(func(ctx context.Context) error {
		const probe = "probe"
		_ = s.client.MakeBucket(ctx, S3Bucket, minio.MakeBucketOptions{}) // it fails if the bucket is there
		for range 2 {
			if _, err := s.client.PutObject(ctx, S3Bucket, probe, strings.NewReader("x"), 1, minio.PutObjectOptions{}); err != nil {
				return err
			}
		}
		return s.client.RemoveObject(ctx, S3Bucket, probe, minio.RemoveObjectOptions{})
	})
}

// To returns a job's address for a name like shop/prices.jsonl.
func (s *S3) To(name string) string {
	return fmt.Sprintf("s3://%s:{{secret:%s}}@%s/%s?endpoint=http://%s", S3KeyID, S3Secret, S3Bucket, name, s.Addr)
}

// Objects returns the content of each object whose key begins with prefix, by its key.
func (s *S3) Objects(ctx context.Context, prefix string) (map[string][]byte, error) {
	objects := map[string][]byte{}
	for info := range s.client.ListObjectsIter(ctx, S3Bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		if info.Err != nil {
			return nil, info.Err
		}
		object, err := s.client.GetObject(ctx, S3Bucket, info.Key, minio.GetObjectOptions{})
		if err != nil {
			return nil, err
		}
		objects[info.Key], err = io.ReadAll(object)
		if err := cmp.Or(err, object.Close()); err != nil {
			return nil, err
		}
	}
	return objects, nil
}
