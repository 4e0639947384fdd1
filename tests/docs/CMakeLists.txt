tumble_python_test(docs)
