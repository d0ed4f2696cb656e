// Sharpens a picture with an unsharp mask: each pixel moves away from the blur around it.

#define RADIUS 2

// Past the border, the nearest pixel of the picture stands in.
__constant sampler_t CLAMPED =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

// Binomial weights, which are close to a Gaussian and add up to 1.
__constant float WEIGHTS[2 * RADIUS + 1] = {0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};

float4 blur(read_only image2d_t picture, int2 centre)
{
    float4 sum = 0.0f;
    for (int dy = -RADIUS; dy <= RADIUS; dy++) {
        for (int dx = -RADIUS; dx <= RADIUS; dx++) {
            float weight = WEIGHTS[dy + RADIUS] * WEIGHTS[dx + RADIUS];
            sum += weight * read_imagef(picture, CLAMPED, centre + (int2)(dx, dy));
        }
    }
    return sum;
}

// One work-item per pixel. An amount of 0 copies the picture.
__kernel void sharpen(read_only image2d_t picture, write_only image2d_t sharpened, float amount)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x >= get_image_width(picture) || at.y >= get_image_height(picture))
        return;

    float4 pixel = read_imagef(picture, CLAMPED, at);
    float4 result = pixel + amount * (pixel - blur(picture, at));
    result.w = pixel.w;  // opacity stays
    write_imagef(sharpened, at, result);
}
