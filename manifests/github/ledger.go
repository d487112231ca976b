package main

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"
)

const (
	// retention is longer than GitHub offers to redeliver an event.
	retention = 8 * 24 * time.Hour
	// maxCopies is how often the ledger can hold one key.
	maxCopies = 32
)

// ledger is a set of keys that all of the plugin's processes share: an empty file for each,
// so that of two who add or remove the same key, the file system lets one win.
type ledger struct {
	folder string
	// swept is the Unix time of this process's last sweep.
	swept atomic.Int64
}

func deliveryKey(guid string) string { return "delivery " + guid }

func (l *ledger) path(key string) string {
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(l.folder, "v1-"+hex.EncodeToString(sum[:16]))
}

// add reports whether key is new.
func (l *ledger) add(key string) (bool, error) {
	if err := os.MkdirAll(l.folder, 0o700); err != nil {
		return false, err
	}
	l.sweep(time.Now())
	file, err := os.OpenFile(l.path(key), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, file.Close()
}

// put adds key, or makes it new again.
func (l *ledger) put(key string) error {
	fresh, err := l.add(key)
	if err != nil || fresh {
		return err
	}
	return os.WriteFile(l.path(key), []byte{'\n'}, 0o600)
}

// has reports whether key was put there within the last span of time.
func (l *ledger) has(key string, span time.Duration) bool {
	info, err := os.Stat(l.path(key))
	return err == nil && time.Since(info.ModTime()) <= span
}

// addOne adds key once more, since an agent may write the same words twice.
func (l *ledger) addOne(key string) error {
	for n := range maxCopies {
		if fresh, err := l.add(copyOf(key, n)); fresh || err != nil {
			return err
		}
	}
	return nil
}

// removeOne undoes addOne, and reports whether key was there.
func (l *ledger) removeOne(key string) bool {
	for n := range maxCopies {
		if os.Remove(l.path(copyOf(key, n))) == nil {
			return true
		}
	}
	return false
}

func copyOf(key string, n int) string {
	if n == 0 {
		return key
	}
	return fmt.Sprint(key, " copy ", n)
}

// sweep forgets old keys, at most once an hour. What it cannot remove waits for the next time.
func (l *ledger) sweep(now time.Time) {
	if last := l.swept.Load(); now.Sub(time.Unix(last, 0)) < time.Hour || !l.swept.CompareAndSwap(last, now.Unix()) {
		return
	}
	files, _ := os.ReadDir(l.folder)
	for _, file := range files {
		if info, err := file.Info(); err == nil && now.Sub(info.ModTime()) > retention {
			_ = os.Remove(filepath.Join(l.folder, file.Name()))
		}
	}
}
