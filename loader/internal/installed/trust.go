package installed

import (
	"errors"
	"fmt"
	"strings"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/signature"
	"github.com/openclaw-go/openclaw/schema"
)

// TrustedKeys reads the keys of the trust rules that match a source, which is spelt as in the config.
// Where any rule matches, a signature by one of these keys is required and enough. A key that cannot be read
// is an error, beside which the others are still returned.
func TrustedKeys(cfg *config.Config, source string) (keys []signature.PublicKey, ruled bool, err error) {
	if len(cfg.Trust) == 0 {
		return nil, false, nil
	}
	// The operator's own source is built here, and has no signer to ask for.
	if ref, err := registry.ParseReference(source); err != nil || ref.Kind == registry.Source {
		return nil, false, nil
	}
	name := repository(cfg, source)
	for i, rule := range cfg.Trust {
		if !covers(cfg, rule.Repository, name) {
			continue
		}
		ruled = true
		if key, readErr := signature.ReadPublicKey(rule.Key); readErr == nil {
			keys = append(keys, key)
		} else {
			err = errors.Join(err, fmt.Errorf("%s: the key of the trust rule for %s: %w", cfg.Position("trust", fmt.Sprint(i), "key"), rule.Repository, readErr))
		}
	}
	return keys, ruled, err
}

// covers errs towards a match, since a rule that misses protects nothing: it covers what lies under its name too.
func covers(cfg *config.Config, pattern, name string) bool {
	if dir, isLayout := strings.CutPrefix(pattern, "oci:"); isLayout && !strings.HasPrefix(dir, "*") {
		pattern = "oci:" + cfg.Path(dir)
	}
	pattern, name = plainName(pattern), plainName(name)
	return schema.MatchName(pattern, name) || schema.MatchName(pattern+"/*", name)
}

// plainName is equal for all the ways to write one repository.
func plainName(name string) string {
	if _, rest, hasScheme := strings.Cut(name, "://"); hasScheme {
		name = rest
	}
	host, path, _ := strings.Cut(strings.ToLower(name), "/")
	host = strings.TrimSuffix(strings.TrimSuffix(host, ":443"), ".")
	if host == "index.docker.io" || host == "registry-1.docker.io" {
		host = "docker.io"
	}
	return strings.TrimSuffix(host+"/"+path, "/")
}

// repository names where a source leads, before any mirror: a bare id lies under the configured registry,
// and a relative folder beside the config.
func repository(cfg *config.Config, source string) string {
	ref, err := registry.ParseReference(source)
	if err == nil && ref.Kind == registry.Bare && cfg.Registry != "" {
		ref, err = registry.Join(cfg.Registry, ref.Name)
	}
	if err != nil {
		return source
	}
	if ref.Kind == registry.Layout || ref.Kind == registry.Source {
		ref.Name = cfg.Path(ref.Name)
	}
	return ref.Repository()
}
