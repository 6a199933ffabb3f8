module example.com/custom

go 1.26.0

require tidings v0.0.0

replace tidings => ../..
