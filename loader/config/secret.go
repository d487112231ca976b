package config

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/openclaw-go/openclaw/loader/internal/configfile"
	"github.com/openclaw-go/openclaw/loader/internal/yamlnode"
	"github.com/openclaw-go/openclaw/registry/atomicfile"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

const (
	// hostSecrets is the folder, beside those of plugins, for the host's own secrets. No plugin can have this id.
	hostSecrets = "_host"
	// secretSuffix tells the secrets that SetSecret named from those that the operator did.
	secretSuffix = ".secret"
)

var errNoSecret = errors.New("has no value in this home")

// SecretsDir holds the secrets that were named for a plugin's settings. For "" it is the folder of all secrets.
func (p Paths) SecretsDir(id string) string { return filepath.Join(p.Home, "secrets", id) }

// isSecretName accepts only names that mean the same file on every system.
func isSecretName(name string) bool {
	return fs.ValidPath(name) && name != "." && isVariableName(strings.NewReplacer("/", "_", "-", "_", ".", "_").Replace(name))
}

// readSecret follows no link that leads out of the secrets folder.
func (c *Config) readSecret(name string) ([]byte, error) {
	if value, isUnsaved := c.unsaved[name]; isUnsaved {
		return []byte(value), nil
	}
	data, err := configfile.Read(os.OpenInRoot(c.SecretsDir(""), name))
	if errors.Is(err, fs.ErrNotExist) || c.Home == "" {
		return nil, fmt.Errorf("the secret %s %w", name, errNoSecret)
	}
	return data, err
}

func (c *Config) writeSecret(name, value string) error {
	if err := os.MkdirAll(c.Home, 0o755); err != nil {
		return err
	}
	if err := os.MkdirAll(c.SecretsDir(""), 0o700); err != nil {
		return err
	}
	// A purge under another config must know that this one has a secret here.
	if err := c.Remember(); err != nil {
		return err
	}
	root, err := os.OpenRoot(c.SecretsDir(""))
	if err != nil {
		return err
	}
	defer root.Close()
	// Both calls refuse a link that leads out of the folder.
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	if err := root.Chmod(name, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return atomicfile.Write(filepath.Join(root.Name(), name), []byte(value), 0o600)
}

func enterSecret(path []string) string {
	return "run `" + diag.Command("config", "set", FormatKey(path), "-") + "` and enter it"
}

// ExpandAt is [Template.expand] for the setting at path, which its error names.
func (t Template) ExpandAt(c *Config, path ...string) (string, error) {
	value, err := t.expand(c)
	if errors.Is(err, errNoSecret) {
		err = fmt.Errorf("%w; %s", err, enterSecret(path))
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", FormatKey(path), err)
	}
	return value, nil
}

// SecretAt is the NAME of the ${secret:NAME} in the setting at path, which [Config.SetSecret] would fill, or "".
// whole is false if the setting has more text around it.
func (c *Config) SecretAt(path []string) (name string, whole bool, err error) {
	written := Template(textOf(yamlnode.Child(c.root, path...)))
	all := written.references()
	for _, ref := range all {
		if ref.secret != "" && name != "" && ref.secret != name {
			return "", false, fmt.Errorf("%s holds several secrets; write each to the file of its name in %s",
				FormatKey(path), c.SecretsDir(""))
		}
		name = cmp.Or(name, ref.secret)
	}
	return name, len(all) == 1 && written.IsReference(), nil
}

// SetSecret is [Config.Set] for a value that goes into a private file in the home. If the setting refers to a
// secret already, the config stays as it is, so that each person who shares it can give a value of their own.
func (c *Config) SetSecret(ctx context.Context, path []string, secret string, m *schema.Manifest) error {
	kind, err := KindOf(path)
	if err != nil {
		return err
	}
	owner, inner, _ := PluginPath(path)
	if kind == Secret {
		owner = hostSecrets
	} else if len(inner) == 0 {
		return fmt.Errorf("%s cannot come from a file; give its value on the command line", FormatKey(path))
	} else if err := schema.CheckID(owner); err != nil {
		return err
	}
	name, _, err := c.SecretAt(path)
	if err != nil {
		return err
	}
	if name != "" {
		return c.fillSecret(path, name, secret, m)
	}
	// A new name, since another config, or an uninstalled plugin's, may have a secret for the same key.
	label := strings.FieldsFunc(path[len(path)-1], func(r rune) bool { return !isVariableName(string(r)) })
	name = fmt.Sprintf("%s/%.64s-%.8s%s", owner, strings.Join(label, "-"), strings.ToLower(rand.Text()), secretSuffix)
	if err := c.writeSecret(name, secret); err != nil {
		return err
	}
	if err = c.Set(ctx, path, reference{secret: name}.String(), m); err != nil {
		_ = os.Remove(filepath.Join(c.SecretsDir(""), name))
	}
	return err
}

// fillSecret checks the value before it saves it, since a running host would take it at once.
func (c *Config) fillSecret(path []string, name, value string, m *schema.Manifest) error {
	editor, err := configfile.Open(c.File)
	if err != nil {
		return err
	}
	next := &Config{Paths: c.Paths, unsaved: map[string]string{name: value}}
	if err := caused(c.findingsIn(editor.Bytes(), path, m), next.findingsIn(editor.Bytes(), path, m), path); err != nil {
		return err
	}
	return c.writeSecret(name, value)
}

// madeSecretFile reports a file whose name came from [Config.SetSecret].
func (c *Config) madeSecretFile(file string) bool {
	return filepath.Dir(filepath.Dir(file)) == c.SecretsDir("") && strings.HasSuffix(file, secretSuffix)
}

// SecretFiles lists the file behind every ${file:PATH} and ${secret:NAME} in the config.
func (c *Config) SecretFiles() []string {
	files := c.filesOf(c.Gateway.Token) // which may come from a variable
	yamlnode.Find(c.root, nil, func(n *yaml.Node) bool {
		files = append(files, c.filesOf(Template(n.Value))...)
		return false
	})
	return sortedSet(files)
}

func (c *Config) filesOf(t Template) (files []string) {
	for _, ref := range t.references() {
		if file, err := c.fileOf(ref); err == nil && file != "" {
			files = append(files, file)
		}
	}
	return files
}

// expandWithSecrets also lists the parts to keep out of all output: those from files, and all of a secret setting.
// A part is secret as well as the whole, since a plugin may log the token of "Bearer ${TOKEN}" alone.
func (c *Config) expandWithSecrets(t Template, isSecret bool) (value string, secrets []string, err error) {
	value, err = t.replace(func(ref reference) (string, error) {
		part, err := c.lookUp(ref)
		if part != "" && (isSecret || ref.variable == "") {
			secrets = append(secrets, part)
		}
		return part, err
	})
	return value, secrets, err
}

// ExpandArgument expands a plugin's setting that was given on a command line, where paths start at the working
// folder. It also lists the parts of the value to keep out of all output.
func (c *Config) ExpandArgument(t Template, isSecret bool) (value string, secrets []string, err error) {
	return (&Config{Paths: pathsOf(c.Home, "openclaw.yaml")}).expandWithSecrets(t, isSecret)
}
