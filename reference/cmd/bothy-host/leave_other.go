//go:build !linux

package main

func leaveOnSignal() {}
