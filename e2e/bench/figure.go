//go:build linux

package main

import (
	"strconv"
	"time"
)

// A figure is one measured number, in seconds, bytes or ones.
type figure struct {
	name  string
	value float64
	unit  unit
}

func (f figure) String() string { return f.unit(f.value) }

// A unit writes a value as people read it.
type unit func(float64) string

func duration(name string, d time.Duration) figure { return figure{name, d.Seconds(), seconds} }

func seconds(v float64) string {
	switch {
	case v < 1e-3:
		return digits(v*1e6) + " µs"
	case v < 1:
		return digits(v*1e3) + " ms"
	}
	return digits(v) + " s"
}

func size(v float64) string {
	if v < 1<<20 {
		return digits(v/(1<<10)) + " KiB"
	}
	return digits(v/(1<<20)) + " MiB"
}

func percent(v float64) string { return digits(100*v) + "%" }

// digits rounds to three significant ones.
func digits(v float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
