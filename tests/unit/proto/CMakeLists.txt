foreach(name decimal framing json protobuf text)
    tumble_unit_test(proto_${name} SOURCES test_${name}.c USES tumble_proto tumble_math)
endforeach()
tumble_unit_test(client SOURCES test_client.c USES tumble_client tumble_math)
