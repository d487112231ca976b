// Clients is a plugin that uses pgx, grpc-go and go-redis. It is a module of its own to keep them out
// of the product's dependencies.
package main

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	health "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/openclaw-go/openclaw/sdk"
)

var libraries = map[string]func(ctx context.Context, dsn, input string) (string, error){
	"pgx": func(ctx context.Context, dsn, sql string) (string, error) {
		conn, err := pgx.Connect(ctx, dsn)
		if err != nil {
			return "", err
		}
		return query(ctx, conn, sql)
	},
	// As plugins were once told to do it.
	"pgx over sdk.Dial": func(ctx context.Context, dsn, sql string) (string, error) {
		config, err := pgx.ParseConfig(dsn)
		if err != nil {
			return "", err
		}
		config.DialFunc = sdk.Dial
		conn, err := pgx.ConnectConfig(ctx, config)
		if err != nil {
			return "", err
		}
		return query(ctx, conn, sql)
	},
	"grpc": func(ctx context.Context, _, target string) (string, error) {
		conn, err := grpc.NewClient(target, grpc.WithTransportCredentials(credentials.NewTLS(nil)))
		if err != nil {
			return "", err
		}
		defer conn.Close()
		reply, err := health.NewHealthClient(conn).Check(ctx, &health.HealthCheckRequest{})
		return reply.GetStatus().String(), err
	},
	"redis": func(ctx context.Context, dsn, text string) (string, error) {
		options, err := redis.ParseURL(dsn)
		if err != nil {
			return "", err
		}
		client := redis.NewClient(options)
		defer client.Close()
		return client.Echo(ctx, text).Result()
	},
}

// query gives up on the statement after three seconds.
func query(ctx context.Context, conn *pgx.Conn, sql string) (text string, err error) {
	defer conn.Close(ctx)
	limited, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	err = conn.QueryRow(limited, sql).Scan(&text)
	return text, err
}

func main() {
	sdk.Main(func(api *sdk.API) {
		attempt := func(ctx context.Context, in struct{ Library, Input string }) (string, error) {
			var config struct{ DSN string }
			if err := api.Config.Decode(&config); err != nil {
				return "", err
			}
			return libraries[in.Library](ctx, config.DSN, in.Input)
		}
		api.RegisterTool(sdk.ToolRegistration{Names: []string{"attempt"}, Factory: func(sdk.ToolContext) ([]sdk.Tool, error) {
			return []sdk.Tool{sdk.NewTool("attempt", attempt)}, nil
		}})
	})
}
