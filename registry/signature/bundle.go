package signature

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/opencontainers/go-digest"
)

const (
	// BundleType is the media type of a signature.
	BundleType = "application/vnd.dev.sigstore.bundle.v0.3+json"
	// PredicateType tells a signature from the attestations that share its format.
	PredicateType = "https://sigstore.dev/cosign/sign/v1"

	payloadType   = "application/vnd.in-toto+json"
	statementType = "https://in-toto.io/Statement/v1"
	maxSeals      = 16
)

type bundle struct {
	MediaType string `json:"mediaType"`
	Material  struct {
		PublicKey struct {
			Hint []byte `json:"hint"`
		} `json:"publicKey"`
	} `json:"verificationMaterial"`
	Envelope envelope `json:"dsseEnvelope"`
}

type envelope struct {
	Payload     []byte `json:"payload"`
	PayloadType string `json:"payloadType"`
	Seals       []seal `json:"signatures"`
}

type seal struct {
	Sig []byte `json:"sig"`
}

type statement struct {
	Type          string    `json:"_type"`
	Subjects      []subject `json:"subject"`
	PredicateType string    `json:"predicateType"`
	Predicate     struct{}  `json:"predicate"`
}

type subject struct {
	Digest map[string]string `json:"digest"`
}

// hash is the digest of DSSE's pre-authentication encoding, which is what gets signed.
func (e envelope) hash() []byte {
	sum := sha256.Sum256(fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(e.PayloadType), e.PayloadType, len(e.Payload), e.Payload))
	return sum[:]
}

// Sign makes the bundle for a digest. One key and digest always give the same bytes (RFC 6979).
func (k *PrivateKey) Sign(signed digest.Digest) ([]byte, error) {
	payload, err := json.Marshal(statement{
		Type:          statementType,
		Subjects:      []subject{{map[string]string{signed.Algorithm().String(): signed.Encoded()}}},
		PredicateType: PredicateType,
	})
	if err != nil {
		return nil, err
	}
	b := bundle{MediaType: BundleType, Envelope: envelope{Payload: payload, PayloadType: payloadType}}
	sig, err := k.key.Sign(nil, b.Envelope.hash(), crypto.SHA256)
	if err != nil {
		return nil, err
	}
	hint := sha256.Sum256([]byte(k.Public().der))
	b.Material.PublicKey.Hint, b.Envelope.Seals = hint[:], []seal{{sig}}
	return json.Marshal(b)
}

// Verify checks that a bundle is this key's signature of the digest.
func (k PublicKey) Verify(encoded []byte, signed digest.Digest) error {
	key, err := parsePoint([]byte(k.der))
	if err != nil {
		return err
	}
	var b bundle
	if json.Unmarshal(encoded, &b) != nil || b.Envelope.PayloadType != payloadType || len(b.Envelope.Seals) > maxSeals {
		return errors.New("the signature is not a Sigstore bundle with a signed statement")
	}
	hash := b.Envelope.hash()
	if !slices.ContainsFunc(b.Envelope.Seals, func(s seal) bool { return ecdsa.VerifyASN1(key, hash, s.Sig) }) {
		return fmt.Errorf("the signature was not made by key %s", k.Fingerprint())
	}
	var s statement
	if json.Unmarshal(b.Envelope.Payload, &s) != nil || s.PredicateType != PredicateType {
		return errors.New("the signed statement is an attestation, not a signature")
	}
	if !slices.ContainsFunc(s.Subjects, func(s subject) bool { return "sha256:"+s.Digest["sha256"] == signed.String() }) {
		return fmt.Errorf("the signature is for another release than %s", signed)
	}
	return nil
}
