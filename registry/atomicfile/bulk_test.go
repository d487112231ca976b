package atomicfile

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func TestContentSurvivesAnySizeAndAnyPieces(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	random, dir := rand.New(source), t.TempDir()
	for _, size := range []int{0, 1, blockSize - 1, blockSize, blockSize + 1, 2 * blockSize, 3*blockSize + 4097} {
		want, path := make([]byte, size), filepath.Join(dir, "file")
		_, _ = source.Read(want)
		err := Create(path, dir, 0o644, func(w io.Writer) (err error) {
			for rest := bytes.NewBuffer(want); rest.Len() > 0 && err == nil; {
				_, err = w.Write(rest.Next(1 + random.IntN(1<<random.IntN(21))))
			}
			return err
		})
		if got, _ := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%d bytes came back as %d others: %v", size, len(got), err)
		}
	}
}
