package config

import (
	"strings"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"

	"github.com/openclaw-go/openclaw/loader/internal/yamlnode"
	"github.com/openclaw-go/openclaw/registry"
)

// overrides ranks a flag over a variable, and that over the file. Viper is given only the host's settings, and
// their values untouched: it would lower-case the keys that users choose, and it converts types without a word.
type overrides struct {
	layers *viper.Viper
	flags  map[string]*pflag.Flag
}

// apply gives the value that is in force for a key, where the file has written.
func (o *overrides) apply(r *yamlnode.Report, s *shape, key string, written *yaml.Node) *yaml.Node {
	// None of these calls fails when given a key and a flag.
	_ = o.layers.MergeConfigMap(map[string]any{key: written})
	_ = o.layers.BindEnv(key, envPrefix+s.env, envPrefix+strings.ToUpper(strings.ReplaceAll(key, ".", "_")))
	if flag := o.flags[key]; flag != nil && flag.Value.String() != "" {
		_ = o.layers.BindPFlag(key, flag)
	}
	text, overridden := o.layers.Get(key).(string)
	if !overridden {
		return written
	}
	if want := s.kind.refuses(text); want != "" {
		r.Add(nil, "wrong-type", envPrefix+s.env+" must be "+want, "")
	}
	// A path in a flag or a variable starts at the working folder.
	scalar := func(text string) *yaml.Node {
		return &yaml.Node{Kind: yaml.ScalarNode, Value: resolvePath(text, s.is, registry.Resolver{})}
	}
	if s.kind != TextList {
		return scalar(text)
	}
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, item := range splitList(text) {
		list.Content = append(list.Content, scalar(item))
	}
	return list
}
