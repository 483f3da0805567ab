package argocd

import "time"

// ServerTime turns a local time into the server's, once that has answered a call. Use it to compare with a time that Argo CD reports.
func (c *Client) ServerTime(local time.Time) time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn == nil {
		return local
	}
	return c.conn.clock.At(local)
}
