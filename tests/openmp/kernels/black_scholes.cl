// The normal distribution function, by formula 26.2.17 of Abramowitz and Stegun.
float normal_cdf(float d)
{
    float k = 1.0f / (1.0f + 0.2316419f * fabs(d));
    float series = k * (0.319381530f + k * (-0.356563782f + k * (1.781477937f
                 + k * (-1.821255978f + k * 1.330274429f))));
    float tail = 0.39894228f * exp(-0.5f * d * d) * series;
    return d > 0.0f ? 1.0f - tail : tail;
}

__kernel void black_scholes(__global const float *price, __global const float *strike,
                            __global const float *years, __global float *call,
                            __global float *put, float rate, float volatility, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;

    float S = price[i], K = strike[i], T = years[i];
    float spread = volatility * sqrt(T);
    float d1 = (log(S / K) + (rate + 0.5f * volatility * volatility) * T) / spread;
    float n1 = normal_cdf(d1);
    float n2 = normal_cdf(d1 - spread);
    float discounted = K * exp(-rate * T);
    call[i] = S * n1 - discounted * n2;
    put[i] = discounted * (1.0f - n2) - S * (1.0f - n1);
}
