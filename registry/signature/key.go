// Package signature makes and checks the key-pair signatures of cosign 3: a Sigstore bundle
// that binds one digest, signed with ECDSA P-256. Start at [PrivateKey.Sign] and [PublicKey.Verify].
package signature

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/secure-systems-lab/go-securesystemslib/encrypted"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const encryptedKeyType = "ENCRYPTED SIGSTORE PRIVATE KEY"

var errAlgorithm = errors.New("the key is not ECDSA P-256; make one with 'openclaw keygen' or 'cosign generate-key-pair'")

// PublicKey identifies a signer. Keys compare with ==, and the zero value is no key.
type PublicKey struct{ der string }

// ParsePublicKey reads PEM, or the one line that [PublicKey.String] gives.
func ParsePublicKey(text []byte) (PublicKey, error) {
	der, err := base64.StdEncoding.DecodeString(string(bytes.TrimSpace(text)))
	if err != nil {
		block, more := decodePEM(text)
		if block == nil {
			return PublicKey{}, errors.New("not a public key: expected -----BEGIN PUBLIC KEY-----")
		}
		if more {
			return PublicKey{}, errors.New("it holds more than one key; give each a file and a trust rule of its own")
		}
		if strings.Contains(block.Type, "PRIVATE") {
			return PublicKey{}, errors.New("this is a private key; use the .pub file that was made with it")
		}
		der = block.Bytes
	}
	key, err := parsePoint(der)
	if err != nil {
		return PublicKey{}, err
	}
	return newPublicKey(key), nil
}

// decodePEM reads a key as editors save it and as YAML indents it.
func decodePEM(text []byte) (block *pem.Block, more bool) {
	text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	var tidy []byte
	for line := range bytes.Lines(text) {
		tidy = append(append(tidy, bytes.TrimSpace(line)...), '\n')
	}
	block, rest := pem.Decode(tidy)
	if block != nil && block.Type == "EC PARAMETERS" { // openssl ecparam writes these first
		block, rest = pem.Decode(rest)
	}
	next, _ := pem.Decode(rest)
	return block, next != nil
}

func parsePoint(der []byte) (*ecdsa.PublicKey, error) {
	parsed, err := x509.ParsePKIXPublicKey(der)
	if err != nil {
		return nil, errors.New("not a public key, or a damaged one")
	}
	key, ok := parsed.(*ecdsa.PublicKey)
	if !ok || key.Curve != elliptic.P256() {
		return nil, errAlgorithm
	}
	return key, nil
}

func newPublicKey(key *ecdsa.PublicKey) PublicKey {
	der, _ := x509.MarshalPKIXPublicKey(key) // a P-256 key always encodes
	return PublicKey{string(der)}
}

// ReadPublicKey reads a PEM file.
func ReadPublicKey(path string) (PublicKey, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return PublicKey{}, err
	}
	key, err := ParsePublicKey(text)
	if err != nil {
		return PublicKey{}, fmt.Errorf("%s: %w", path, err)
	}
	return key, nil
}

// IsZero reports whether k is no key.
func (k PublicKey) IsZero() bool { return k.der == "" }

// String is the key as one line of base64.
func (k PublicKey) String() string { return base64.StdEncoding.EncodeToString([]byte(k.der)) }

// Fingerprint names the key for people: the first half of the SHA-256 of its DER form.
func (k PublicKey) Fingerprint() string {
	sum := sha256.Sum256([]byte(k.der))
	return "sha256:" + hex.EncodeToString(sum[:16])
}

// PEM is the key as a .pub file holds it.
func (k PublicKey) PEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: []byte(k.der)})
}

// MarshalText is [PublicKey.String].
func (k PublicKey) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText is [ParsePublicKey], but takes empty text for no key.
func (k *PublicKey) UnmarshalText(text []byte) (err error) {
	if *k = (PublicKey{}); len(text) > 0 {
		*k, err = ParsePublicKey(text)
	}
	return err
}

// PrivateKey signs releases.
type PrivateKey struct{ key *ecdsa.PrivateKey }

// GenerateKey makes a new key.
func GenerateKey() (*PrivateKey, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	return &PrivateKey{key}, err
}

// Public is the half of the key that verifies.
func (k *PrivateKey) Public() PublicKey { return newPublicKey(&k.key.PublicKey) }

// encode writes the key as cosign does. That format is always encrypted, if only under the empty password.
func (k *PrivateKey) encode(password []byte) ([]byte, error) {
	der, err := x509.MarshalPKCS8PrivateKey(k.key)
	if err != nil {
		return nil, err
	}
	sealed, err := encrypted.Encrypt(der, password)
	return pem.EncodeToMemory(&pem.Block{Type: encryptedKeyType, Bytes: sealed}), err
}

// ParsePrivateKey reads cosign's encrypted keys, and plain PKCS #8 and SEC 1 ones.
// It calls password only for a key that the empty password does not open.
func ParsePrivateKey(text []byte, password func() ([]byte, error)) (*PrivateKey, error) {
	block, _ := decodePEM(text)
	if block == nil {
		return nil, errors.New("not a private key: expected PEM text, with its -----BEGIN line and line breaks")
	}
	var parsed any
	var err error
	switch block.Type {
	case encryptedKeyType, "ENCRYPTED COSIGN PRIVATE KEY":
		if block.Bytes, err = decrypt(block.Bytes, password); err != nil {
			return nil, err
		}
		parsed, err = x509.ParsePKCS8PrivateKey(block.Bytes)
	case "PRIVATE KEY":
		parsed, err = x509.ParsePKCS8PrivateKey(block.Bytes)
	case "EC PRIVATE KEY":
		parsed, err = x509.ParseECPrivateKey(block.Bytes)
	case "PUBLIC KEY":
		return nil, errors.New("this is a public key; signing needs the private one that was made with it")
	default:
		return nil, fmt.Errorf("cannot sign with a %q; make a key with 'openclaw keygen'", block.Type)
	}
	if err != nil {
		return nil, errors.New("the private key is damaged")
	}
	key, ok := parsed.(*ecdsa.PrivateKey)
	if !ok || key.Curve != elliptic.P256() {
		return nil, errAlgorithm
	}
	return &PrivateKey{key}, nil
}

func decrypt(sealed []byte, password func() ([]byte, error)) ([]byte, error) {
	if der, err := encrypted.Decrypt(sealed, nil); err == nil {
		return der, nil
	}
	given, err := password()
	if err != nil {
		return nil, err
	}
	der, err := encrypted.Decrypt(sealed, given)
	if err != nil {
		return nil, errors.New("the password is wrong, or the key is damaged")
	}
	return der, nil
}
