// Package jsoncheck checks JSON against the JSON Schemas that manifests carry: drafts 7 to
// 2020-12, with local references, defaults and ECMA-262 patterns. It never reads a file or
// the network, and its errors never hold a checked value. Start at [Compile].
//
// A tree, here, is decoded JSON: map[string]any, []any, json.Number, string, bool or nil.
package jsoncheck

import (
	"bytes"
	"encoding/json"
	"errors"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct {
	shared *program
	// A metered program keeps the clock of one check, so each check borrows a copy.
	copies sync.Pool

	maxTreeMiB     int
	maxTreeSetting string
}

// Compile reads a JSON Schema; an empty one accepts any object. Without $schema it takes the
// keywords of every supported draft. The error is a [*SyntaxError] or [Problems].
func Compile(schema json.RawMessage) (*Schema, error) { return compileText(schema, compile) }

// CompileShape is [Compile] for the schema of someone else's program, which has its own idea of
// each format and applies its own defaults. No format is checked, and no default is added.
func CompileShape(schema json.RawMessage) (*Schema, error) { return compileText(schema, compileShape) }

func compileText(schema json.RawMessage, compile func(any) (*program, Problems)) (*Schema, error) {
	if len(schema) == 0 {
		return newSchema(map[string]any{"type": "object"}, compile)
	}
	tree, err := Decode(schema)
	if err != nil {
		return nil, err
	}
	return newSchema(tree, compile)
}

// CompileTree is [Compile] for a tree, which must not change afterwards.
func CompileTree(schema any) (*Schema, error) { return newSchema(schema, compile) }

func newSchema(schema any, compile func(any) (*program, Problems)) (*Schema, error) {
	p, problems := compile(schema)
	if len(problems) > 0 {
		return nil, problems.sorted()
	}
	s := &Schema{shared: p}
	s.copies.New = func() any {
		again, _ := compile(schema)
		return again
	}
	return s, nil
}

// Check parses instance strictly, applies defaults and validates the result, which it returns.
// That is instance itself unless a default was added or an integer was spelt like 1.0, which Go
// would not decode as one. No input at all counts as {}. The error is a [*SyntaxError] or [Problems].
func (s *Schema) Check(instance []byte) ([]byte, error) { return s.check(instance, false) }

// CheckArguments is [Schema.Check] for input that encoding/json will decode. That package matches
// keys regardless of case, so besides what [Schema.Unambiguous] refuses, this refuses a key that
// differs from a declared property only in case: the schema and the tool would read it differently.
func (s *Schema) CheckArguments(args []byte) ([]byte, error) { return s.check(args, true) }

// Validate checks an object as it is, with no default added. The error is a [*SyntaxError] or [Problems].
func (s *Schema) Validate(object []byte) error {
	p := s.borrow()
	defer s.giveBack(p)
	if len(p.screen(object)) == len(object) && len(object) > 0 {
		return nil
	}
	release, err := s.reserveTree(object)
	if err != nil {
		return err
	}
	defer release()
	s.restartClock(p)
	tree, err := decode(object, MaxDepth, false)
	if err != nil {
		return err
	}
	if problems := p.validate(p.nodes[0], tree); len(problems) > 0 {
		return problems.sorted()
	}
	return nil
}

// Unambiguous reports whether every JSON reader sees the same arguments in args: one object, in UTF-8, with
// no keys that are equal. Keys may differ only in case just where the schema describes a nested map.
func (s *Schema) Unambiguous(args []byte) error {
	if args = orEmptyObject(args); isPlainlyUnambiguous(args) {
		return nil
	}
	release, err := s.reserveTree(args)
	if err != nil {
		return err
	}
	defer release()
	p := s.borrow()
	defer s.giveBack(p)
	_, err = p.decodeArguments(args)
	return err
}

func (s *Schema) check(instance []byte, arguments bool) ([]byte, error) {
	instance = orEmptyObject(instance)
	p := s.borrow()
	defer s.giveBack(p)
	if arguments {
		if result := p.screen(instance); result != nil {
			return result, nil
		}
	}
	release, err := s.reserveTree(instance)
	if err != nil {
		return nil, err
	}
	defer release()
	s.restartClock(p)
	var tree any
	if arguments {
		tree, err = p.decodeArguments(instance)
	} else {
		tree, err = decode(instance, MaxDepth, false)
	}
	if err != nil {
		return nil, err
	}
	changed, problems := p.run(p.nodes[0], &tree, arguments)
	if len(problems) > 0 {
		return nil, problems
	}
	if changed {
		return Encode(tree), nil
	}
	return instance, nil
}

// CheckTree applies defaults to tree, in place, and validates it.
func (s *Schema) CheckTree(tree any) Problems {
	p := s.borrow()
	defer s.giveBack(p)
	_, problems := p.run(p.nodes[0], &tree, false)
	return problems
}

// BadDefaults finds the defaults that their own schema refuses. Paths lead into the schema.
func (s *Schema) BadDefaults() (bad Problems) {
	program := s.borrow()
	defer s.giveBack(program)
	for _, n := range program.nodes {
		if !n.hasDefault {
			continue
		}
		value := clone(n.defaultValue)
		_, problems := program.run(n, &value, false)
		for _, p := range problems {
			bad = append(bad, Problem{Path: n.path("default"), Keyword: "default", Message: "does not fit its own schema: " + p.String()})
			if p.Keyword == keywordLimit {
				return bad.sorted()
			}
		}
	}
	return bad.sorted()
}

func (s *Schema) borrow() *program {
	if !s.shared.metered {
		return s.shared
	}
	p := s.copies.Get().(*program)
	p.meter.start()
	return p
}

// restartClock keeps the wait for a large tree out of the time that a check may take.
func (s *Schema) restartClock(p *program) {
	if p != s.shared {
		p.meter.start()
	}
}

func (s *Schema) giveBack(p *program) {
	if p != s.shared {
		s.copies.Put(p)
	}
}

// run settles a tree under one of p's nodes, and validates it.
func (p *program) run(n *node, tree *any, exactCase bool) (changed bool, problems Problems) {
	defer reportOverLimit(&problems)
	walk := defaulter{exactCase: exactCase, meter: &p.meter}
	*tree = walk.applyDefaults(n.applied(), *tree, 0)
	return walk.changed, append(walk.problems, p.validate(n, *tree)...).sorted()
}

func (p *program) validate(n *node, tree any) (problems Problems) {
	defer reportOverLimit(&problems)
	err := n.Validate(tree)
	if failure, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return p.explain(failure, tree)
	} else if err != nil {
		return Problems{{Keyword: "$ref", Message: "cannot be checked: the schema refers to itself without end"}}
	}
	return nil
}

// reportOverLimit, deferred, turns the panic that abandons a check into its problem.
func reportOverLimit(problems *Problems) {
	switch stop := recover().(type) {
	case nil:
	case overLimit:
		*problems = Problems{{Keyword: keywordLimit, Message: string(stop)}}
	default:
		panic(stop)
	}
}

func orEmptyObject(instance []byte) []byte {
	if len(bytes.TrimLeft(instance, jsonSpace)) == 0 {
		return []byte("{}")
	}
	return instance
}
