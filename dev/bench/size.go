package main

import (
	"context"
	"fmt"
	"os"
)

func measureSize(context.Context) error {
	file, err := os.Stat(cliPath)
	if err == nil {
		row{work: "The CLI's file", measured: fmt.Sprintf("%.1f MB", float64(file.Size())/1e6), goal: "60 MB", met: file.Size() <= 60e6}.print()
	}
	return err
}
