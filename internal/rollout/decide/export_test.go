package decide

import "reflect"

// GateNames lists the gates in order.
func GateNames() []string {
	var names []string
	for _, g := range gates {
		names = append(names, reflect.TypeOf(g).Name())
	}
	return names
}
