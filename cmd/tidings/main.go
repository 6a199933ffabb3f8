// Command tidings gives a community forum its comments, likes, follows and notifications.
package main

import "tidings/cmd"

func main() { cmd.Execute() }
