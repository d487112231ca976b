package config

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/openclaw-go/openclaw/loader/internal/yamlnode"
)

// Template is a string that may hold ${VAR} and ${file:PATH}; $${ is a literal ${. It is expanded only
// where it is used, so that a missing secret stops nothing else.
type Template string

// reference is one ${...} of a template: the name of a variable, or else the path of a file.
type reference struct{ variable, file string }

// errBadReference does not quote the text, which may be a password that happens to hold ${.
var errBadReference = errors.New("${ must open ${VARIABLE} or ${file:PATH}; write $${ for the characters themselves")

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
		name, after, closed := strings.Cut(after, "}")
		ref := reference{variable: name}
		if file, isFile := strings.CutPrefix(name, "file:"); isFile {
			ref = reference{file: strings.TrimSpace(file)}
		}
		if !closed || ref.file == "" && !isVariableName(ref.variable) {
			return "", errBadReference
		}
		text, err := value(ref)
		if err != nil {
			return "", err
		}
		out.WriteString(text)
		rest = after
	}
}

func isVariableName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
}

// Expand fills in the template. An unset variable is an error, and no error quotes a value.
func (t Template) Expand(c *Config) (string, error) { return t.replace(c.lookUp) }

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

func (p Paths) lookUp(ref reference) (string, error) {
	if ref.file == "" {
		value, set := os.LookupEnv(ref.variable)
		if !set {
			return "", fmt.Errorf("the environment variable %s is not set", ref.variable)
		}
		return value, nil
	}
	data, err := readFile(p.Path(ref.file))
	if err == nil {
		data, err = yamlnode.DecodeText(data)
	}
	// Editors and echo end a file with a line break that is no part of the secret.
	return strings.TrimRight(string(data), "\r\n"), err
}

// References lists the ${VAR} and ${file:PATH} in the template, without expanding them.
func (t Template) References() (found []string) {
	_, _ = t.replace(func(ref reference) (string, error) {
		if ref.file != "" {
			ref.variable = "file:" + ref.file
		}
		found = append(found, "${"+ref.variable+"}")
		return "", nil
	})
	return found
}
