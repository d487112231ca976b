package registry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/registry/signature"
)

// Trust is what an operator's rules say about one repository. It decides whose signatures count there.
// The zero value has no rules, and accepts any signer or none.
type Trust struct {
	// Required is set where a rule applies. A signature by one of Keys is then required and enough.
	Required bool
	Keys     []signature.PublicKey
	// Unreadable is the error of the rules whose keys could not be read. The other keys still count.
	Unreadable error
}

// Accepts reports whether the rules allow a signer. The zero key stands for an unsigned release.
func (t Trust) Accepts(key signature.PublicKey) bool {
	return !t.Required || slices.Contains(t.Keys, key)
}

// Signers is [Verified] for the keys that the rules accept, with the preferred keys first and the rules' keys next.
// Where rules apply and none of their keys signed, it fails with words that follow the name of what was signed.
func (t Trust) Signers(signed Digest, signatures []Signature, preferred ...signature.PublicKey) ([]Signature, error) {
	all := Verified(signed, signatures, slices.Concat(preferred, t.Keys)...)
	accepted := slices.DeleteFunc(slices.Clone(all), func(s Signature) bool { return !t.Accepts(s.Key) })
	if len(accepted) > 0 || !t.Required {
		return accepted, nil
	}
	found := "is unsigned"
	if len(all) > 0 {
		found = "is signed by " + fingerprints(keysOf(all), " and ")
	} else if len(signatures) > 0 {
		found = "is signed by another key"
	}
	if t.Unreadable != nil {
		return nil, fmt.Errorf("%s, and a trust rule for it cannot be checked: %w", found, t.Unreadable)
	}
	return nil, fmt.Errorf("%s, but the config's trust rules require a signature by %s; no flag overrides them",
		found, fingerprints(t.Keys, " or "))
}

// Verified gives one signature, with its Key set, for each key that really signed a digest. It tries the known
// keys in their order, then those published beside the signatures, in an order that the registry does not decide.
func Verified(signed Digest, signatures []Signature, known ...signature.PublicKey) (verified []Signature) {
	published := keysOf(signatures)
	slices.SortFunc(published, func(a, b signature.PublicKey) int { return strings.Compare(a.String(), b.String()) })
	tried := map[signature.PublicKey]bool{{}: true}
	for _, key := range slices.Concat(known, published) {
		if tried[key] {
			continue
		}
		tried[key] = true
		for _, s := range signatures {
			if (s.Key == key || slices.Contains(known, key)) && s.Verify(signed, key) == nil {
				s.Key = key
				verified = append(verified, s)
				break
			}
		}
	}
	return verified
}

func keysOf(signatures []Signature) []signature.PublicKey {
	keys := make([]signature.PublicKey, len(signatures))
	for i, s := range signatures {
		keys[i] = s.Key
	}
	return keys
}

func fingerprints(keys []signature.PublicKey, separator string) string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.Fingerprint()
	}
	return strings.Join(names, separator)
}
