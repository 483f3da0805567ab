package sandbox

import (
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"
)

// ExpireRenders drops Argo CD's cached renders of an Application, as their expiry does. Unlike a hard refresh,
// it leaves no trace in the Application. It fails if there was none.
func (s *Sandbox) ExpireRenders(ctx context.Context, application string) error {
	client := redis.NewClient(&redis.Options{Addr: s.state.Ports.address(portRedis)})
	defer client.Close()
	keys, err := client.Keys(ctx, "mfst|*|"+application+"|*").Result()
	switch {
	case err != nil:
		return err
	case len(keys) == 0:
		return fmt.Errorf("there is no cached render of %s", application)
	}
	return client.Del(ctx, keys...).Err()
}
