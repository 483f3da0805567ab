package record

type Record struct {
	Request string `writer:"decide"`
	Syncs   `writer:"deployment"`
}

type Syncs struct {
	History int
	Attempt Attempt
	Known   map[string]bool
}

type Attempt struct{ Key string }
