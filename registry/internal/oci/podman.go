package oci

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/docker/cli/cli/config"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
)

// podmanCredentials reads Podman's files, which the library's keychain ignores once a Docker config exists.
func podmanCredentials(registry name.Registry) (authn.Authenticator, error) {
	key := registry.RegistryStr()
	if key == name.DefaultRegistry {
		key = "docker.io"
	}
	for _, path := range podmanFiles() {
		content, err := os.ReadFile(path)
		if err != nil {
			continue
		}
		file, err := config.LoadFromReader(bytes.NewReader(content))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if saved := file.AuthConfigs[key]; saved.Username != "" || saved.IdentityToken != "" {
			return authn.FromConfig(authn.AuthConfig{
				Username: saved.Username, Password: saved.Password, IdentityToken: saved.IdentityToken,
			}), nil
		}
	}
	return authn.Anonymous, nil
}

func podmanFiles() []string {
	files := []string{os.Getenv("REGISTRY_AUTH_FILE")}
	home, _ := os.UserHomeDir()
	configDir := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	for _, dir := range []string{os.Getenv("XDG_RUNTIME_DIR"), configDir} {
		if filepath.IsAbs(dir) {
			files = append(files, filepath.Join(dir, "containers", "auth.json"))
		}
	}
	return files
}
