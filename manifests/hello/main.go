// Command hello is the smallest useful plugin: one required tool and one optional.
package main

import (
	"context"

	"github.com/openclaw-go/openclaw/sdk"
)

func main() { sdk.Main(Bind(func(*sdk.API, Config) Plugin { return hello{} })) }

type hello struct{ session sdk.ToolContext }

func (hello) NewTools(session sdk.ToolContext) (Tools, error) { return hello{session}, nil }

func (hello) Greet(_ context.Context, in GreetInput) (any, error) {
	return "Hello, " + in.Name + "!", nil
}

func (h hello) Whoami(context.Context) (any, error) { return h.session, nil }
