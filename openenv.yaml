spec_version: 1
name: querydoc
type: space
runtime: node
app: querydoc serve
port: 8000
