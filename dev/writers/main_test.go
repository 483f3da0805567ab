package main

import (
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"
)

func TestOnlyThePackageThatATagNamesMayWriteAPart(t *testing.T) {
	analysistest.Run(t, analysistest.TestData(), analyzer, "deployment", "decide")
}
