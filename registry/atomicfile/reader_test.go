package atomicfile

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// Windows refuses to replace a file that is open.
func TestWriteSucceedsBesideAReader(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config")
	var reader sync.WaitGroup
	defer reader.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	reader.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(100 * time.Microsecond) {
			if data, err := os.ReadFile(path); err == nil && (len(data) != 4096 || bytes.Count(data, data[:1]) != 4096) {
				t.Errorf("the reader saw %d bytes that were never written together", len(data))
			}
		}
	})
	for i := range 200 {
		if err := Write(path, bytes.Repeat([]byte{byte(i)}, 4096), 0o644); err != nil {
			t.Fatalf("write %d: %v", i, err)
		}
	}
}
