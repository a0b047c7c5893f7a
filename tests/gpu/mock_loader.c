// A libvulkan.so.1 that shows the first real device as each of those in MOCK_DEVICES, with the memory of a discrete GPU.
// It is linked against the real loader, where `dlsym` finds the functions that are not defined here.
//
// MOCK_DEVICES holds names parted by spaces. A name starts with the number of a VkPhysicalDeviceType, and the words in
// it say what the device lacks.

#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

// Places in Vulkan's structures, counted in 32-bit words.
enum { API_VERSION = 0, DEVICE_TYPE = 4, DEVICE_NAME = 5, STORAGE_BUFFERS = 93 };
enum { FLOAT_64 = 39, INT_64 = 40 };
enum { ALLOWED_TYPES = 4, CHOSEN_TYPE = 6, ALLOCATION_WORDS = 8, QUEUE_WORDS = 6 };

enum { DEVICE_LOCAL = 1, VISIBLE = 2, COHERENT = 4, CACHED = 8 };
// No buffer may use the second. All stand for the real device's first type.
static const uint32_t MEMORY_TYPES[] = {0, DEVICE_LOCAL, DEVICE_LOCAL, VISIBLE | CACHED, VISIBLE | COHERENT};
static const uint32_t BUFFER_TYPES = 0x1d;

// A device's handle is its name.
static char *names[8];
static uint32_t name_count;
static void *real_device;

// The flags of each allocation, and of each buffer once it is bound.
static struct { void *handle; uint32_t flags; } objects[256];
static size_t object_count;

static void remember(void *handle, uint32_t flags) {
    assert(object_count < sizeof objects / sizeof *objects);
    objects[object_count].handle = handle;
    objects[object_count++].flags = flags;
}

static uint32_t flags_of(void *handle) {
    for (size_t i = object_count; i-- > 0;)
        if (objects[i].handle == handle) return objects[i].flags;
    abort();
}

int32_t vkEnumeratePhysicalDevices(void *instance, uint32_t *count, char **devices) {
    if (!real_device) {
        uint32_t one = 1;
        REAL(vkEnumeratePhysicalDevices)(instance, &one, (char **)&real_device);
        for (char *name = strtok(strdup(getenv("MOCK_DEVICES")), " "); name; name = strtok(NULL, " "))
            names[name_count++] = name;
    }
    *count = name_count;
    if (devices) memcpy(devices, names, name_count * sizeof *names);
    return 0;
}

void vkGetPhysicalDeviceProperties(char *device, uint32_t *properties) {
    REAL(vkGetPhysicalDeviceProperties)(real_device, properties);
    properties[DEVICE_TYPE] = device[0] - '0';
    strcpy((char *)&properties[DEVICE_NAME], device);
    if (strstr(device, "old")) properties[API_VERSION] = 1 << 22;
    if (strstr(device, "few-buffers")) properties[STORAGE_BUFFERS] = 4;
}

void vkGetPhysicalDeviceProperties2(char *device, void *properties) {
    assert(!strstr(device, "no-extensions"));
    REAL(vkGetPhysicalDeviceProperties2)(real_device, properties);
}

int32_t vkEnumerateDeviceExtensionProperties(char *device, char *layer, uint32_t *count, void *list) {
    if (strstr(device, "no-extensions")) return *count = 0;
    return REAL(vkEnumerateDeviceExtensionProperties)(real_device, layer, count, list);
}

void vkGetPhysicalDeviceFeatures(char *device, uint32_t *features) {
    REAL(vkGetPhysicalDeviceFeatures)(real_device, features);
    if (strstr(device, "no-f64")) features[FLOAT_64] = 0;
    if (strstr(device, "no-i64")) features[INT_64] = 0;
}

void vkGetPhysicalDeviceQueueFamilyProperties(char *device, uint32_t *count, uint32_t *families) {
    REAL(vkGetPhysicalDeviceQueueFamilyProperties)(real_device, count, families);
    if (families && strstr(device, "no-compute"))
        for (uint32_t i = 0; i < *count; i++) families[i * QUEUE_WORDS] &= ~2u;
}

void vkGetPhysicalDeviceMemoryProperties(char *device, uint32_t *memory) {
    REAL(vkGetPhysicalDeviceMemoryProperties)(real_device, memory);
    memory[0] = sizeof MEMORY_TYPES / sizeof *MEMORY_TYPES;
    for (uint32_t i = 0; i < memory[0]; i++) memory[1 + 2 * i] = MEMORY_TYPES[i];
}

int32_t vkCreateDevice(char *device, uint32_t **description, void *allocator, void **result) {
    const uint32_t *features = description[8];
    assert(!(strstr(device, "no-f64") && features[FLOAT_64]));
    assert(!(strstr(device, "no-extensions") && description[6]));
    return REAL(vkCreateDevice)(real_device, description, allocator, result);
}

void vkGetBufferMemoryRequirements(void *device, void *buffer, uint32_t *requirements) {
    REAL(vkGetBufferMemoryRequirements)(device, buffer, requirements);
    requirements[ALLOWED_TYPES] = BUFFER_TYPES;
}

int32_t vkAllocateMemory(void *device, const uint32_t *description, void *allocator, void **memory) {
    _Alignas(8) uint32_t changed[ALLOCATION_WORDS];
    memcpy(changed, description, sizeof changed);
    assert(BUFFER_TYPES >> description[CHOSEN_TYPE] & 1);
    changed[CHOSEN_TYPE] = 0;
    int32_t result = REAL(vkAllocateMemory)(device, changed, allocator, memory);
    remember(*memory, MEMORY_TYPES[description[CHOSEN_TYPE]]);
    return result;
}

int32_t vkBindBufferMemory(void *device, void *buffer, void *memory, uint64_t offset) {
    remember(buffer, flags_of(memory));
    return REAL(vkBindBufferMemory)(device, buffer, memory, offset);
}

int32_t vkMapMemory(void *device, void *memory, uint64_t offset, uint64_t size, uint32_t flags, void **address) {
    assert((flags_of(memory) & (VISIBLE | COHERENT)) == (VISIBLE | COHERENT));
    return REAL(vkMapMemory)(device, memory, offset, size, flags, address);
}

void vkUpdateDescriptorSets(void *device, uint32_t writes, void ***write, uint32_t copies, void *copy) {
    void *buffer = write[6][0];
    fputs(flags_of(buffer) & DEVICE_LOCAL ? "bound device memory\n" : "bound host memory\n", stderr);
    REAL(vkUpdateDescriptorSets)(device, writes, write, copies, copy);
}

int32_t vkCreateShaderModule(void *device, void **description, void *allocator, void **module) {
    const char *extension = "SPV_KHR_float_controls";
    int has_controls = memmem(description[4], (size_t)description[3], extension, strlen(extension)) != NULL;
    fputs(has_controls ? "shader with float controls\n" : "plain shader\n", stderr);
    return REAL(vkCreateShaderModule)(device, description, allocator, module);
}
