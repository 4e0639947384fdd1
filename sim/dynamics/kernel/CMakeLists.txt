# One source, compiled for each lane width. The scalar build serves every processor.
set(widths 1)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
    list(APPEND widths 4 8 16)
endif()
set(flags_8 -mavx2)
set(flags_16 -mavx512f -mavx512dq -mavx512vl)

# These checks pin every local in memory, and a kernel that is inlined whole then takes minutes to compile.
if(TUMBLE_SANITIZE)
    set(lighter_checks -g1 -fno-sanitize=null,alignment,object-size,pointer-overflow)
endif()
if(TUMBLE_SANITIZE MATCHES address)
    list(APPEND lighter_checks -fno-sanitize-address-use-after-scope)
endif()

foreach(width ${widths})
    add_library(tumble_kernel_${width} OBJECT bodies.c contact_setup.c contacts.c joint_measure.c joints.c kernel.c)
    target_include_directories(tumble_kernel_${width} PRIVATE "${PROJECT_SOURCE_DIR}")
    target_compile_definitions(tumble_kernel_${width} PRIVATE TB_LANES=${width})
    target_compile_options(tumble_kernel_${width} PRIVATE ${flags_${width}} ${lighter_checks})
    target_sources(tumble_dynamics PRIVATE $<TARGET_OBJECTS:tumble_kernel_${width}>)
endforeach()
