package main

import "os"

func (a *app) polledStdin() (in *os.File, restore func()) { return a.stdin, func() {} }
