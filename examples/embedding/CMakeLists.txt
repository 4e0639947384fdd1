# A project of its own, which uses an installed Tumble.
cmake_minimum_required(VERSION 3.22)
project(embedding LANGUAGES C)

find_package(tumble REQUIRED)

add_executable(drop drop.c)
target_link_libraries(drop PRIVATE tumble::engine)

add_executable(follow follow.c)
target_link_libraries(follow PRIVATE tumble::client)
