package decide

import (
	"reflect"
	"runtime"
	"slices"
	"strings"
)

// GateNames lists the gates in order.
func GateNames() []string {
	return slices.Concat(namesOf(applicationGates), namesOf(changeGates), namesOf(syncGates), namesOf(contentGates), namesOf(lastGates))
}

func namesOf[Subject any](gates []gate[Subject]) (names []string) {
	for _, g := range gates {
		name := runtime.FuncForPC(reflect.ValueOf(g).Pointer()).Name()
		names = append(names, name[strings.LastIndex(name, ".")+1:])
	}
	return names
}
