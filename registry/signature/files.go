package signature

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/openclaw-go/openclaw/registry/atomicfile"
)

// HomeKeyPrefix is the path, less .key or .pub, of the key pair that publish uses by default.
func HomeKeyPrefix(home string) string { return filepath.Join(home, "keys", "openclaw") }

// HomePublicKey is the key that this home signs with, if it has made one.
func HomePublicKey(home string) (PublicKey, bool) {
	key, err := ReadPublicKey(HomeKeyPrefix(home) + ".pub")
	return key, err == nil
}

// CreateKeyPair writes a new key to prefix.key, for its owner alone, and to prefix.pub.
// It never replaces a key: the error is then [fs.ErrExist].
func CreateKeyPair(prefix string, password []byte) error {
	key, err := GenerateKey()
	if err != nil {
		return err
	}
	private, err := key.encode(password)
	if err != nil {
		return err
	}
	for _, path := range []string{prefix + ".key", prefix + ".pub"} {
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s: %w", path, fs.ErrExist)
		}
	}
	return key.save(prefix, private)
}

func (k *PrivateKey) save(prefix string, private []byte) error {
	dir := filepath.Dir(prefix)
	// The private half comes last: where it exists, the pair is whole.
	if err := atomicfile.Create(prefix+".pub", dir, 0o644, atomicfile.Bytes(k.Public().PEM())); err != nil {
		return err
	}
	return atomicfile.Create(prefix+".key", dir, 0o600, atomicfile.Bytes(private))
}

// EnsureHomeKey makes the home's key pair unless it has one, and reports whether it did.
// The key has no password, so it is stored plain: the empty one would only slow each publish.
func EnsureHomeKey(ctx context.Context, home string) (made bool, err error) {
	prefix := HomeKeyPrefix(home)
	if err := atomicfile.Mkdir(filepath.Dir(prefix)); err != nil {
		return false, err
	}
	lock := flock.New(filepath.Join(filepath.Dir(prefix), ".lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return false, err
	}
	defer lock.Close()
	if _, err := os.Lstat(prefix + ".key"); !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	key, err := GenerateKey()
	if err != nil {
		return false, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key.key)
	if err != nil {
		return false, err
	}
	return true, key.save(prefix, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}
