# Included by llama.cpp's own build, to shorten the first install. ggml, which does the arithmetic, is left alone.

# The helpers of llama.cpp's programs. llama-cpp-python forces them on in the cache, which this variable hides.
set(LLAMA_BUILD_COMMON OFF)

# Most of the rest describes some 250 families of model, or reads file formats, and runs once or never.
function(wearbuddy_optimise_only_what_is_hot)
  set(root ${CMAKE_SOURCE_DIR}/vendor/llama.cpp)
  target_compile_options(llama PRIVATE -O0)
  target_compile_options(mtmd PRIVATE -O0)
  file(GLOB core ${root}/src/*.cpp)
  list(FILTER core EXCLUDE REGEX "llama-(adapter|arch|chat|model|model-loader|model-saver).cpp$|unicode-data")
  set_source_files_properties(${core} TARGET_DIRECTORY llama PROPERTIES COMPILE_OPTIONS -O1)
  foreach(name batch context grammar graph kv-cache quant vocab)
    set_source_files_properties(${root}/src/llama-${name}.cpp TARGET_DIRECTORY llama PROPERTIES COMPILE_OPTIONS -O3)
  endforeach()
  set_source_files_properties(${root}/tools/mtmd/mtmd-image.cpp TARGET_DIRECTORY mtmd PROPERTIES COMPILE_OPTIONS -O3)
endfunction()
cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL wearbuddy_optimise_only_what_is_hot)
