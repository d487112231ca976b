package sandbox

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
)

// executable is a plugin's program, held open from the digest check to the start, so that renaming
// another file over it changes nothing.
type executable struct {
	*os.File
	digest string
	opened os.FileInfo
}

func openExecutable(path, digest string) (*executable, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, err
	}
	return &executable{file, strings.TrimPrefix(digest, "sha256:"), info}, nil
}

func (e *executable) verify() error {
	if e.digest == "" {
		return nil
	}
	hash := sha256.New()
	if _, err := io.CopyBuffer(hash, io.NewSectionReader(e, 0, math.MaxInt64), make([]byte, 128<<10)); err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); got != e.digest {
		return fmt.Errorf("%w: %s is sha256:%s, not sha256:%s; install the plugin again", ErrDigest, e.Name(), got, e.digest)
	}
	return nil
}

// verifyIfChanged catches a write between the check and the start, before the plugin is told
// anything. From the start on, Linux and Windows refuse writes to the file.
func (e *executable) verifyIfChanged() error {
	now, err := e.Stat()
	if err != nil || changeTime(now).Equal(changeTime(e.opened)) {
		return err
	}
	return e.verify()
}
