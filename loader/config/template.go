package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/openclaw-go/openclaw/loader/internal/configfile"
	"github.com/openclaw-go/openclaw/loader/internal/yamlnode"
)

// Template is a string that may hold ${VAR}, ${file:PATH} and ${secret:NAME}; $${ is a literal ${. It is expanded
// only where it is used, so that a missing secret stops nothing else.
type Template string

// reference is one ${...} of a template. One of its fields is set.
type reference struct {
	variable, secret string
	// file may itself hold variables.
	file Template
}

func (r reference) String() string {
	switch {
	case r.secret != "":
		return "${secret:" + r.secret + "}"
	case r.file != "":
		return "${file:" + string(r.file) + "}"
	}
	return "${" + r.variable + "}"
}

// These errors do not quote the text, which may be a password that happens to hold ${.
var (
	errBadReference = errors.New("${ must open ${VARIABLE}, ${file:PATH} or ${secret:NAME}; " +
		"write $${ for the characters themselves")
	errBadSecretName = errors.New("the NAME in ${secret:NAME} is letters, digits, - _ and ., with / between its parts, " +
		"and cannot lead out of the secrets folder")
)

// replace gives the text with each reference replaced by its value. Values are not expanded again.
func (t Template) replace(value func(reference) (string, error)) (string, error) {
	var out strings.Builder
	for rest := string(t); ; {
		before, after, found := strings.Cut(rest, "${")
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		if strings.HasSuffix(before, "$") {
			out.WriteByte('{')
			rest = after
			continue
		}
		ref, after, err := cutReference(after)
		if err != nil {
			return "", err
		}
		text, err := value(ref)
		if err != nil {
			return "", err
		}
		out.WriteString(text)
		rest = after
	}
}

// fileReference matches the rest of a ${file:PATH}, in whose path variables may stand.
var fileReference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^file:((?:\$\{\w+\}|[^}])*)\}`)
})

// cutReference reads the reference whose ${ stood just before text.
func cutReference(text string) (ref reference, rest string, err error) {
	name, rest, closed := strings.Cut(text, "}")
	switch kind, argument, _ := strings.Cut(name, ":"); {
	case !closed:
	case isVariableName(name):
		return reference{variable: name}, rest, nil
	case kind == "secret":
		if ref.secret = strings.TrimSpace(argument); !isSecretName(ref.secret) {
			return ref, "", errBadSecretName
		}
		return ref, rest, nil
	case kind == "file":
		match := fileReference().FindStringSubmatch(text)
		if ref.file = Template(strings.TrimSpace(match[1])); ref.file != "" {
			return ref, text[len(match[0]):], ref.file.check()
		}
	}
	return ref, "", errBadReference
}

func isVariableName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
}

// expand fills in the template. An unset variable is an error, and no error quotes a value.
func (t Template) expand(c *Config) (string, error) { return t.replace(c.lookUp) }

// check refuses a template that is malformed, without expanding it.
func (t Template) check() error {
	_, err := t.literal()
	return err
}

// IsReference reports whether the template is nothing but references, and so safe to show.
func (t Template) IsReference() bool {
	literal, err := t.literal()
	return t != "" && err == nil && literal == ""
}

func (t Template) literal() (string, error) {
	return t.replace(func(reference) (string, error) { return "", nil })
}

func (t Template) references() (found []reference) {
	// A malformed template is reported where it is used.
	_, _ = t.replace(func(ref reference) (string, error) {
		found = append(found, ref)
		return "", nil
	})
	return found
}

// References lists the template's references as they are written, without expanding them.
func (t Template) References() (found []string) {
	for _, ref := range t.references() {
		found = append(found, ref.String())
	}
	return found
}

// fileOf is the file behind a reference, or "" for a variable.
func (c *Config) fileOf(ref reference) (string, error) {
	from := cmp.Or(c.lender, c)
	if ref.secret != "" {
		return filepath.Join(from.SecretsDir(""), ref.secret), nil
	}
	path, err := ref.file.expand(c)
	return from.absolute(path), err
}

func (c *Config) lookUp(ref reference) (string, error) {
	if c.sealed {
		return "", errors.New("references are not read here")
	}
	if ref.variable != "" {
		value, set := os.LookupEnv(ref.variable)
		if !set {
			return "", fmt.Errorf("the environment variable %s is not set", ref.variable)
		}
		return value, nil
	}
	data, err := c.readReference(ref)
	if err == nil {
		data, err = yamlnode.DecodeText(data)
	}
	// Editors and echo end a file with a line break that is no part of the secret.
	return strings.TrimRight(string(data), "\r\n"), err
}

func (c *Config) readReference(ref reference) ([]byte, error) {
	if ref.secret != "" {
		return cmp.Or(c.lender, c).readSecret(ref.secret)
	}
	file, err := c.fileOf(ref)
	if err != nil {
		return nil, err
	}
	return configfile.Read(os.Open(file))
}
